package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// ingest passes the first file of a multipart form to StreamIngest, piece by piece, and joins the answers.
func (g *gateway) ingest(ctx context.Context, w http.ResponseWriter, r *http.Request, path map[string]string) error {
	part, err := g.filePart(r)
	if err != nil {
		return keyFirst(g.emptyIngest(ctx), err)
	}
	stream, err := g.knowledge.StreamIngest(ctx)
	if err != nil {
		return err
	}
	next, size := &retrievalv1.Source{Id: r.URL.Query().Get("id")}, 0
	next.Filename, next.MediaType = describePart(part)
	err = sendPieces(part, func(data []byte, more bool) error {
		// The service would refuse the file only at its end, since other documents may follow in its stream.
		if size += len(data); size > g.fileBytes {
			return fault.Invalid("FILE_TOO_LARGE", "the file is larger than the limit of %d bytes (--max-file-bytes)", g.fileBytes)
		}
		piece := next
		piece.Data, piece.More, next = data, more, &retrievalv1.Source{}
		return stream.Send(&retrievalv1.IngestRequest{Name: path["name"], Documents: []*retrievalv1.Source{piece}})
	})
	if err != nil {
		return keyFirst(g.emptyIngest(ctx), err)
	}
	whole, err := endIngest(stream)
	if err != nil {
		return err
	}
	return writeMessage(w, whole)
}

// emptyIngest returns the service's answer to an ingest that names no knowledge base.
func (g *gateway) emptyIngest(ctx context.Context) error {
	stream, err := g.knowledge.StreamIngest(ctx)
	if err == nil {
		_, err = endIngest(stream)
	}
	return err
}

// endIngest closes a stream, and returns all its results with its last totals.
func endIngest(stream retrievalv1.RetrievalService_StreamIngestClient) (*retrievalv1.IngestResponse, error) {
	whole := &retrievalv1.IngestResponse{}
	if err := stream.CloseSend(); err != nil {
		return nil, err
	}
	for {
		answer, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return nil, err
		}
		whole.Results, whole.Progress, whole.Usage = append(whole.Results, answer.GetResults()...), answer.GetProgress(), answer.GetUsage()
	}
}
