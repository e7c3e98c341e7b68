package server

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/split"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
)

const (
	defaultChunkSize = 1000
	defaultOverlap   = 150
	longestName      = 255
	// Documents are committed together until they have batchChunks chunks, or the first has waited for batchWait.
	batchChunks = 256
	batchWait   = 500 * time.Millisecond
)

// The statuses of a result.
const (
	stored    = "stored"
	unchanged = "unchanged"
	failed    = "failed"
)

// ingest is one call's work.
type ingest struct {
	*knowledge

	chunking split.Options
	report   func(*retrievalv1.IngestResponse) error
	progress retrievalv1.IngestProgress
	// open is a file whose bytes are still arriving.
	open *retrievalv1.Source
	file pieces
	// The batch has a result for each source since the last report, and by id the documents that it is to store.
	results []*retrievalv1.IngestResult
	batch   map[string]pending
	chunks  int
	began   time.Time
}

type pending struct {
	document *store.Document
	result   *retrievalv1.IngestResult
}

// Ingest implements RetrievalService.
func (s *Server) Ingest(ctx context.Context, req *retrievalv1.IngestRequest) (*retrievalv1.IngestResponse, error) {
	whole := &retrievalv1.IngestResponse{}
	return whole, s.ingest(ctx, req, func() (*retrievalv1.IngestRequest, error) { return nil, io.EOF }, func(part *retrievalv1.IngestResponse) error {
		whole.Results, whole.Progress, whole.Usage = append(whole.Results, part.GetResults()...), part.GetProgress(), part.GetUsage()
		return nil
	})
}

// StreamIngest implements RetrievalService.
func (s *Server) StreamIngest(stream grpc.BidiStreamingServer[retrievalv1.IngestRequest, retrievalv1.IngestResponse]) error {
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return s.ingest(stream.Context(), first, stream.Recv, stream.Send)
}

func (s *Server) ingest(ctx context.Context, req *retrievalv1.IngestRequest, next func() (*retrievalv1.IngestRequest, error), report func(*retrievalv1.IngestResponse) error) error {
	in, err := s.begin(ctx, req)
	if err != nil {
		return err
	}
	in.report = report
	for ; err == nil; req, err = next() {
		for _, source := range req.GetDocuments() {
			if err := in.receive(ctx, source); err != nil {
				return err
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if in.open != nil {
		in.results = append(in.results, &retrievalv1.IngestResult{
			Id: idOf(in.open), Status: failed, Reason: reasonInvalid, Message: "the call ended before the file did: its last piece has \"more\" set",
		})
	}
	if err := in.flush(ctx); err != nil {
		return err
	}
	return in.create(ctx)
}

func (s *Server) begin(ctx context.Context, req *retrievalv1.IngestRequest) (_ *ingest, err error) {
	name := req.GetName()
	if !flow.IsName(name) || len(name) > longestName {
		return nil, fault.Invalid(reasonInvalid, "name: %s cannot name a knowledge base; use letters, digits, spaces, _, . and -, in at most %d bytes", fault.Quote(name), longestName)
	}
	in := &ingest{chunking: split.Options{Size: defaultChunkSize}, batch: map[string]pending{}}
	if req.ChunkSize != nil {
		in.chunking.Size = int(req.GetChunkSize())
	}
	in.chunking.Overlap = min(defaultOverlap, in.chunking.Size*defaultOverlap/defaultChunkSize)
	if req.Overlap != nil {
		in.chunking.Overlap = int(req.GetOverlap())
	}
	if err := in.chunking.Check(); err != nil {
		return nil, err
	}
	if in.knowledge, err = s.define(ctx, name, req.GetPinned()); err != nil {
		return nil, err
	}
	if in.base, err = s.Store.Base(ctx, name); fault.Reason(err) == store.ReasonNoBase {
		in.base, in.draft = store.Draft(name), true
	} else if err != nil {
		return nil, err
	}
	return in, in.chooseModel(req.GetEmbeddingModel())
}

// receive joins the pieces of a file. It stops keeping them once the file is too large.
func (in *ingest) receive(ctx context.Context, piece *retrievalv1.Source) error {
	if in.open == nil {
		in.open, in.file = piece, pieces{}
	}
	if in.file.add(piece.GetData(), in.Limits.FileBytes); piece.GetMore() {
		return nil
	}
	source := in.open
	in.open, source.Data = nil, in.file.join()
	if _, repeated := in.batch[idOf(source)]; repeated {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	if len(in.results) == 0 {
		in.began = time.Now()
	}
	result := &retrievalv1.IngestResult{Id: idOf(source)}
	in.results = append(in.results, result)
	if err := blame(result, in.add(ctx, source, result)); err != nil {
		return err
	}
	if in.chunks >= batchChunks || len(in.results) >= batchChunks || time.Since(in.began) >= batchWait {
		return in.flush(ctx)
	}
	return nil
}

func (in *ingest) add(ctx context.Context, source *retrievalv1.Source, result *retrievalv1.IngestResult) error {
	d, err := in.describe(source)
	if err != nil {
		return err
	}
	old, err := in.Store.Head(ctx, in.base, d.ID)
	if err != nil {
		return err
	}
	if old != nil && old.Digest == d.Digest {
		result.Status, result.Chunks = unchanged, old.ChunkCount
		return nil
	}
	if err := in.cut(ctx, source, d); err != nil {
		return err
	}
	result.Status, result.Chunks = stored, int32(len(d.Chunks))
	in.batch[d.ID], in.chunks = pending{d, result}, in.chunks+len(d.Chunks)
	return nil
}

// blame makes a fault one document's failure. It returns any other error.
func blame(result *retrievalv1.IngestResult, err error) error {
	cause, ok := errors.AsType[*fault.Error](err)
	if !ok || fault.Unavailable(err) {
		return err
	}
	result.Status, result.Chunks, result.Reason, result.Message = failed, 0, cause.Reason, cause.Message
	return nil
}
