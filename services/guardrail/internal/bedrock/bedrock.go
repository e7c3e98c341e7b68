// Package bedrock applies Amazon Bedrock guardrails.
package bedrock

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/pieces"
)

// Bedrock's limits, in characters but for the image's. pieceSize fits the lowest quota of any region.
const (
	pieceSize     = 25000
	longestAnswer = 5000
	longestSource = 100000
	longestQuery  = 1000
	largestImage  = 4 << 20
)

const (
	tries      = 3
	firstPause = 200 * time.Millisecond
)

// Guardrail is one version of a guardrail, applied to one side of a conversation.
type Guardrail struct {
	Client      *awsconn.Client
	Transport   http.RoundTripper
	ReplyBytes  int
	ID, Version string
	Output      bool
}

type object = map[string]any

func textBlock(text, qualifier string) object {
	if qualifier == "" {
		return object{"text": object{"text": text}}
	}
	return object{"text": object{"text": text, "qualifiers": []string{qualifier}}}
}

// Text checks a text. Given a source, it also has the text's grounding in it scored, and its relevance to the query.
func (g Guardrail) Text(ctx context.Context, text, source, query string) ([]Result, error) {
	size := pieceSize
	switch {
	case source == "":
	case strings.TrimSpace(query) == "":
		return nil, fault.Invalid("QUERY_REQUIRED", "Bedrock needs a query beside the context")
	case utf8.RuneCountInString(source) > longestSource || utf8.RuneCountInString(query) > longestQuery:
		return nil, fault.Invalid("TEXT_TOO_LONG", "Bedrock takes a context of up to %d characters and a query of up to %d", longestSource, longestQuery)
	default:
		size = longestAnswer
	}
	return pieces.Each(ctx, text, size, func(ctx context.Context, piece pieces.Piece) ([]Result, error) {
		if strings.TrimSpace(piece.Text) == "" {
			return nil, nil
		}
		content := []object{textBlock(piece.Text, "")}
		if source != "" {
			content = []object{textBlock(source, "grounding_source"), textBlock(query, "query"), textBlock(piece.Text, "guard_content")}
		}
		reply, err := g.apply(ctx, content)
		if err != nil {
			return nil, err
		}
		return reply.results(piece)
	})
}

// Image checks one image.
func (g Guardrail) Image(ctx context.Context, image *modelv1.Attachment) ([]Result, error) {
	format := strings.TrimPrefix(image.GetMediaType(), "image/")
	if format != "png" && format != "jpeg" || len(image.GetData()) > largestImage {
		return nil, fault.Invalid("UNSUPPORTED_IMAGE", "Bedrock checks only PNG and JPEG images of up to 4 MB")
	}
	return pieces.Each(ctx, "", pieceSize, func(ctx context.Context, none pieces.Piece) ([]Result, error) {
		reply, err := g.apply(ctx, []object{{"image": object{"format": format, "source": object{"bytes": image.GetData()}}}})
		if err != nil {
			return nil, err
		}
		if reply.Action != intervened && reply.Coverage.Images.Guarded == 0 {
			return nil, fault.Refused("NO_VERDICT", "the guardrail did not look at the image; enable its image filters")
		}
		return reply.results(none)
	})
}

// apply tries again after throttling and server errors.
func (g Guardrail) apply(ctx context.Context, content []object) (*reply, error) {
	source := "INPUT"
	if g.Output {
		source = "OUTPUT"
	}
	request := awsconn.Request{
		Service: awsconn.BedrockRuntime,
		Path:    "/guardrail/" + awsconn.Segment(g.ID) + "/version/" + awsconn.Segment(g.Version) + "/apply",
		Body:    object{"source": source, "outputScope": "FULL", "content": content},
	}
	for try, pause := 1, firstPause; ; try, pause = try+1, pause*4 {
		var out reply
		err := g.Client.Do(ctx, g.Transport, request, g.ReplyBytes, &out)
		refusal, ok := errors.AsType[*awsconn.Error](err)
		if !ok || try == tries || !refusal.Throttled() && refusal.Status < http.StatusInternalServerError {
			return &out, err
		}
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
