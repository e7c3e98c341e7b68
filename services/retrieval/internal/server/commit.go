package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/tags"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// embedChunks is how many chunks go to the model, and then to the store, at a time.
const embedChunks = 128

// flush stores the batch and reports its results.
func (in *ingest) flush(ctx context.Context) error {
	var documents []*store.Document
	for _, p := range in.batch {
		documents = append(documents, p.document)
	}
	if err := in.writeOrBlame(ctx, documents); err != nil {
		return err
	}
	in.sweep(ctx)
	results := in.results
	for _, result := range results {
		in.progress.Chunks += result.GetChunks()
		switch result.GetStatus() {
		case stored:
			in.progress.Stored++
		case unchanged:
			in.progress.Unchanged++
		default:
			in.progress.Failed++
		}
	}
	in.results, in.chunks = nil, 0
	clear(in.batch)
	return in.tell(results)
}

func (in *ingest) tell(results []*retrievalv1.IngestResult) error {
	return in.report(&retrievalv1.IngestResponse{Results: results, Progress: proto.CloneOf(&in.progress), Usage: in.usage})
}

// writeOrBlame halves a batch whose text the model refuses, until it has found the documents at fault.
func (in *ingest) writeOrBlame(ctx context.Context, documents []*store.Document) error {
	if len(documents) == 0 {
		return nil
	}
	err := in.write(ctx, documents)
	if status.Code(err) != codes.InvalidArgument || fault.Reason(err) == "INVALID_MODEL" {
		return err
	}
	if len(documents) == 1 {
		return blame(in.batch[documents[0].ID].result, err)
	}
	if err := in.writeOrBlame(ctx, documents[:len(documents)/2]); err != nil {
		return err
	}
	return in.writeOrBlame(ctx, documents[len(documents)/2:])
}

// write puts the new points beside the old ones, and then switches the documents over in one transaction.
func (in *ingest) write(ctx context.Context, documents []*store.Document) error {
	for _, d := range documents {
		d.Version = store.NewVersion()
	}
	commit := func() error {
		if err := in.create(ctx); err != nil {
			return err
		}
		return in.Store.Commit(ctx, in.base, documents)
	}
	if in.model == "" {
		return commit()
	}
	err := in.writePoints(ctx, documents)
	if err == nil {
		err = commit()
	}
	if err != nil {
		_ = in.Store.Abandon(context.WithoutCancel(ctx), in.base, documents) // Otherwise they fall due later.
	}
	if cause, ok := errors.AsType[*fault.Error](err); ok && cause.Reason == store.ReasonNoBase {
		// The knowledge base was deleted meanwhile, and no sweep will come.
		if held, scope, err := in.vectors(ctx); err == nil && scope.Dimensions > 0 {
			_ = held.Drop(ctx, scope)
		}
	}
	return err
}

func (in *ingest) writePoints(ctx context.Context, documents []*store.Document) error {
	type chunk struct {
		*store.Document
		position int
	}
	var chunks []chunk
	for _, d := range documents {
		for i := range d.Chunks {
			chunks = append(chunks, chunk{d, i})
		}
	}
	var announced time.Time
	for group := range slices.Chunk(chunks, embedChunks) {
		texts, points := make([]string, len(group)), make([]vectors.Point, len(group))
		for i, c := range group {
			texts[i] = c.Passage(c.position)
			points[i].ID = store.Ref{Version: c.Version, Position: int32(c.position)}.PointID()
			points[i].Tags = tags.Of(tags.Merge(c.Metadata, c.Chunks[c.position].Metadata))
		}
		embedded, err := in.embed(ctx, texts, false)
		if err != nil {
			return err
		}
		for i := range points {
			points[i].Vector = embedded[i]
		}
		if time.Since(announced) > time.Minute {
			if announced, err = time.Now(), in.Store.Announce(ctx, in.base, documents); err != nil {
				return err
			}
		}
		held, scope, err := in.vectors(ctx)
		if err != nil {
			return err
		}
		if err := held.Upsert(ctx, scope, points); err != nil {
			return err
		}
		in.progress.Embedded += int32(len(group))
		if err := in.tell(nil); err != nil {
			return err
		}
	}
	return nil
}
