package kinds

import (
	"context"
	"slices"
	"strconv"
	"strings"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const kindRetrieve = "retrieve"

func (d *Deps) retrieve(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetRetrieve()
	query, err := s.Text("query")
	if err != nil {
		return engine.Result{}, err
	}
	filter, err := filterOf(s, "filter")
	if err != nil {
		return engine.Result{}, err
	}
	request := &retrievalv1.SearchRequest{
		Query: query, TopK: spec.TopK, MinScore: spec.GetMinScore(), RerankThreshold: spec.GetRerankThreshold(),
		FilterJson: string(value.JSON(filter)), Pinned: pinnedBase(s),
	}
	request.Name, _ = flow.SplitRef(spec.GetKnowledgeBase())
	recorded, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		reply, err := d.Retrieval.Search(ctx, request)
		if err != nil {
			return nil, fault.Relay(err)
		}
		call.Usage = reply.GetUsage()
		passages := make([]value.Value, len(reply.GetResults()))
		for i, found := range reply.GetResults() {
			passages[i] = value.NewObject(4).Set("text", found.GetText()).Set("score", value.Number(strconv.FormatFloat(found.GetScore(), 'f', -1, 64))).
				Set("document_id", found.GetDocumentId()).Set("metadata", objectOf(found.GetMetadataJson()))
		}
		return passages, nil
	})
	passages, _ := recorded.([]value.Value)
	return engine.Result{Value: joinTexts(passages), Keys: value.NewObject(1).Set("results", recorded), Sources: cite.Sources("", passages)}, err
}

// filterOf reads a filter, and refuses a null in it: a misspelt key must not change what is searched.
func filterOf(s *engine.Step, field string) (*value.Object, error) {
	if !s.Has(field) {
		return &value.Object{}, nil
	}
	v, err := s.Eval(field)
	if err != nil {
		return nil, err
	}
	filter, ok := v.(*value.Object)
	if !ok {
		return nil, fault.Invalid("INVALID_INPUT", "%s: must be an object; its type is %s", field, value.TypeName(v))
	}
	for key, wanted := range filter.All() {
		if holdsNull(wanted) {
			return nil, fault.Invalid("INVALID_INPUT", "%s: the value for %s is null or absent", field, fault.Quote(key))
		}
	}
	return filter, s.CheckSize(filter)
}

func holdsNull(v value.Value) bool {
	switch v := v.(type) {
	case []value.Value:
		return slices.ContainsFunc(v, holdsNull)
	case *value.Object:
		for _, item := range v.All() {
			if holdsNull(item) {
				return true
			}
		}
	}
	return v == nil
}

// pinnedBase is what the run's bundle says about the node's knowledge base.
func pinnedBase(s *engine.Step) *retrievalv1.Pinned {
	base := s.Node.Links["knowledge_base"]
	if base == nil {
		base = &flow.Unit{}
	}
	pinned := &retrievalv1.Pinned{
		Definition: base.Document.GetKnowledgeBase(), Embedding: originTo(s, base.Links["embedding_model"]), Reranker: originTo(s, base.Links["reranker"]),
	}
	if store := base.Links["store.connection"]; store != nil {
		pinned.StoreConnectionRef = store.ConnectionRef
	}
	return pinned
}

// objectOf reads metadata that the retrieval service wrote.
func objectOf(json string) *value.Object {
	parsed, _ := value.Parse([]byte(json))
	if object, ok := parsed.(*value.Object); ok {
		return object
	}
	return &value.Object{}
}

// listOf returns a list's items, any other value as the only item, and none for null.
func listOf(v value.Value) []value.Value {
	list, isList := v.([]value.Value)
	if !isList && v != nil {
		return []value.Value{v}
	}
	return list
}

// joinTexts joins the texts of passages, pages or documents.
func joinTexts(items []value.Value) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Text(value.Field(item, "text"))
	}
	return strings.Join(texts, "\n\n")
}
