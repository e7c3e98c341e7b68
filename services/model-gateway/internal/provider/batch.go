package provider

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// batchesAtOnce bounds the requests that one call has in flight.
const batchesAtOnce = 4

// Batch is the most that one request for embeddings may hold.
type Batch struct {
	Texts int
	// Bytes stands in for a limit on tokens, since no token is shorter than a byte. 0 is no limit.
	Bytes int
}

// Split cuts texts into batches, in order. A text that alone passes Bytes goes alone.
func (b Batch) Split(texts []string) [][]string {
	var batches [][]string
	for len(texts) > 0 {
		n, size := 1, len(texts[0])
		for ; n < min(len(texts), b.Texts); n++ {
			if size += len(texts[n]); b.Bytes > 0 && size > b.Bytes {
				break
			}
		}
		batches, texts = append(batches, texts[:n]), texts[n:]
	}
	return batches
}

// EmbedFunc embeds one batch, and returns its vectors in order and the tokens that it used.
type EmbedFunc func(ctx context.Context, texts []string) (vectors [][]float32, tokens uint32, err error)

// EmbedInBatches answers req through embed. It makes sure that each text got a vector, and that all have the length asked for.
func (e *Endpoint) EmbedInBatches(ctx context.Context, model string, req *modelv1.EmbedRequest, limit Batch, embed EmbedFunc) (*modelv1.EmbedResponse, error) {
	for i, text := range req.GetTexts() {
		if strings.TrimSpace(text) == "" {
			return nil, fault.Invalid(ReasonInvalid, "texts[%d] is blank, and so cannot be embedded", i)
		}
	}
	batches := limit.Split(req.GetTexts())
	vectors, tokens := make([][][]float32, len(batches)), make([]uint32, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesAtOnce)
	for i, texts := range batches {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				vectors[i], tokens[i], err = embed(ctx, texts)
			}
			if err == nil && len(vectors[i]) != len(texts) {
				err = e.Fault(model, Broken, "the server sent %d vectors for %d texts", len(vectors[i]), len(texts))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	reply := &modelv1.EmbedResponse{Usage: &modelv1.Usage{}}
	for i := range batches {
		reply.Usage.InputTokens += tokens[i]
		for _, values := range vectors[i] {
			switch {
			case len(values) == 0 || len(values) != len(vectors[0][0]):
				return nil, e.Fault(model, Broken, "the server's vectors are empty or differ in length")
			case req.Dimensions != nil && len(values) != int(req.GetDimensions()):
				return nil, e.Fault(model, Unsupported, "the vectors have %d dimensions, not %d; leave dimensions out", len(values), req.GetDimensions())
			}
			reply.Vectors = append(reply.Vectors, &modelv1.Vector{Values: values})
		}
	}
	reply.Usage.TotalTokens = reply.GetUsage().GetInputTokens()
	return reply, nil
}
