package kinds

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// ingestBytes is the size at which a request takes no more documents.
const ingestBytes = 512 << 10

func (d *Deps) ingest(s *engine.Step) (engine.Result, error) {
	documents, err := documentsOf(s)
	if err != nil {
		return engine.Result{}, err
	}
	shared, err := s.Eval("metadata")
	id, failed := s.Text("id")
	if err := cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	if s.Has("id") && (id == "" || len(documents) != 1) {
		return engine.Result{}, fault.Invalid("INVALID_INPUT", "id: must not be empty, and names one document; it is %s, and there are %d", fault.Quote(id), len(documents))
	}
	totals, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		in := &ingestion{Deps: d, step: s, call: call}
		for i, document := range documents {
			source, err := in.sourceOf(ctx, i, document, shared)
			if reason := fault.Reason(err); reason != "" && !fault.Unavailable(err) {
				in.failures = append(in.failures, &retrievalv1.IngestResult{Reason: reason, Message: err.Error()})
				continue
			} else if err != nil {
				return nil, err
			}
			source.Id = cmp.Or(id, source.GetId())
			if err := in.add(ctx, source); err != nil {
				return nil, err
			}
		}
		return in.finish(ctx, len(documents))
	})
	return engine.Result{Value: totals, Keys: value.NewObject(1).Set("chunks", value.Field(totals, "chunks"))}, err
}

func documentsOf(s *engine.Step) ([]value.Value, error) {
	switch {
	case s.Has("text"):
		text, err := s.Text("text")
		return []value.Value{text}, err
	case s.Has("documents"):
		v, err := required(s, "documents")
		return listOf(v), err
	default:
		if within := value.Field(s.Arrived(), "documents"); within != nil {
			return listOf(within), nil
		}
		return listOf(s.Arrived()), nil
	}
}

// ingestion sends documents in batches. After a crash it starts again, and the service skips what it has stored.
type ingestion struct {
	*Deps
	step *engine.Step
	call *engine.Call

	batch                     []*retrievalv1.Source
	bytes                     int
	stored, unchanged, chunks int32
	failures                  []*retrievalv1.IngestResult
}

func (in *ingestion) sourceOf(ctx context.Context, i int, document, shared value.Value) (_ *retrievalv1.Source, err error) {
	if text, ok := document.(string); ok {
		document = value.NewObject(1).Set("text", text)
	} else if id, ok := value.Field(document, "file_id").(string); ok {
		if document, err = in.loadFile(ctx, id); err != nil {
			return nil, err
		}
	}
	text, hasText := value.Field(document, "text").(string)
	metadata, isObject := value.Field(document, "metadata").(*value.Object)
	if !hasText || !isObject && value.Field(document, "metadata") != nil {
		return nil, fault.Invalid("INVALID_INPUT", "document %d must be a text, a file or {id, text, metadata}, not %s", i+1, fault.Quote(value.Text(document)))
	}
	merged := &value.Object{}
	common, _ := shared.(*value.Object)
	for _, part := range []*value.Object{metadata, common} {
		for key, v := range part.All() {
			merged.Set(key, v)
		}
	}
	source := &retrievalv1.Source{
		Id: cmp.Or(value.Text(value.Field(document, "id")), value.Text(value.Field(document, "_id"))), Title: value.Text(value.Field(document, "title")),
		MetadataJson: string(value.JSON(merged)),
	}
	if source.Pages = pagesOf(document, text); source.Pages == nil || source.GetId() == "" {
		source.Text, source.Pages = text, nil
	}
	return source, nil
}

// pagesOf returns a loaded document's pages, unless its text has been changed since.
func pagesOf(document value.Value, text string) (pages []*retrievalv1.Page) {
	listed := listOf(value.Field(document, "pages"))
	if len(listed) == 0 || !slices.Equal(strings.Fields(joinTexts(listed)), strings.Fields(text)) {
		return nil
	}
	for _, page := range listed {
		written, _ := value.Field(page, "page").(value.Number)
		number, _ := written.Int64()
		if int32(number) < 1 {
			return nil
		}
		pages = append(pages, &retrievalv1.Page{Number: int32(number), Text: value.Text(value.Field(page, "text"))})
	}
	return pages
}

func (in *ingestion) add(ctx context.Context, source *retrievalv1.Source) error {
	in.batch = append(in.batch, source)
	if in.bytes += proto.Size(source); in.bytes < ingestBytes {
		return nil
	}
	return in.send(ctx)
}

func (in *ingestion) send(ctx context.Context) error {
	spec := in.step.Node.Spec.GetIngest()
	request := &retrievalv1.IngestRequest{Documents: in.batch, ChunkSize: spec.ChunkSize, Overlap: spec.Overlap, Pinned: pinnedBase(in.step)}
	request.Name, _ = flow.SplitRef(spec.GetKnowledgeBase())
	in.batch, in.bytes, in.call.Sent = nil, 0, true
	reply, err := in.Retrieval.Ingest(ctx, request)
	if err != nil {
		return fault.Relay(err)
	}
	done := reply.GetProgress()
	in.stored, in.unchanged, in.chunks = in.stored+done.GetStored(), in.unchanged+done.GetUnchanged(), in.chunks+done.GetChunks()
	in.call.Usage = engine.AddUsage(in.call.Usage, reply.GetUsage())
	for _, result := range reply.GetResults() {
		if result.GetReason() != "" {
			result.Message = fault.Quote(result.GetId()) + ": " + result.GetMessage()
			in.failures = append(in.failures, result)
		}
	}
	return nil
}

// finish sends the last batch even if it is empty, since that makes a new knowledge base.
func (in *ingestion) finish(ctx context.Context, count int) (value.Value, error) {
	if err := in.send(ctx); err != nil {
		return nil, err
	}
	if len(in.failures) > 0 {
		first := in.failures[0]
		return nil, fault.Refused(first.GetReason(), "%d of %d documents were not stored; %s", len(in.failures), count, first.GetMessage())
	}
	return value.NewObject(3).Set("stored", value.Int(in.stored)).Set("unchanged", value.Int(in.unchanged)).Set("chunks", value.Int(in.chunks)), nil
}
