package server

import (
	"cmp"
	"context"
	"math"

	"google.golang.org/grpc/codes"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	reasonInvalid       = "INVALID_REQUEST"
	reasonModelMismatch = "EMBEDDING_MODEL_MISMATCH"
	startAfresh         = "change that back, or delete the knowledge base and ingest its documents again"
)

// knowledge is a knowledge base as one call sees it.
type knowledge struct {
	*Server

	base *store.Base
	// draft says that base is not stored yet, so that a call which is refused leaves none behind.
	draft bool
	// definition is nil if there is none.
	definition *flowv1.KnowledgeBase
	pinned     *retrievalv1.Pinned
	// model is the embedding model to call; empty for keywords alone.
	model string
	usage *modelv1.Usage
}

// define finds what is said about a knowledge base. The caller sets its base.
func (s *Server) define(ctx context.Context, name string, pinned *retrievalv1.Pinned) (_ *knowledge, err error) {
	if pinned != nil && !auth.FromService(ctx) {
		return nil, fault.New(codes.PermissionDenied, "SERVICE_DENIED", "pinned: only another service may set it")
	}
	k := &knowledge{Server: s, pinned: pinned, definition: pinned.GetDefinition()}
	if k.definition == nil {
		k.definition, err = s.Lookup.GetKnowledgeBase(ctx, &registryv1.GetKnowledgeBaseRequest{Name: name})
		if err = fault.Relay(err); fault.Reason(err) == store.ReasonNoBase {
			err = nil
		}
	}
	return k, err
}

// chooseModel refuses a model or a store other than the ones that hold the vectors. Where none is named, those are used.
func (k *knowledge) chooseModel(asked string) error {
	defined := k.definition.GetEmbeddingModel()
	if asked != "" && defined != "" && asked != defined {
		return fault.Refused(reasonModelMismatch, "embedding_model: the knowledge base %q is defined with %s, not %s", k.base.Name, defined, fault.Quote(asked))
	}
	k.model = cmp.Or(defined, asked, k.base.Model)
	if k.base.Model == "" {
		return nil
	}
	if k.model != k.base.Model {
		return fault.Refused(reasonModelMismatch, "the knowledge base %q was embedded with %s, and cannot be used with %s; %s",
			k.base.Name, k.base.Model, fault.Quote(k.model), startAfresh)
	}
	if connection, collection := k.definedStore(); connection != "" && (connection != k.base.Connection || collection != k.base.Collection) {
		return fault.Refused("VECTOR_STORE_MISMATCH", "the knowledge base %q has its vectors in another store or collection than its definition now names; %s",
			k.base.Name, startAfresh)
	}
	return nil
}

func (k *knowledge) definedStore() (connection, collection string) {
	connection, _ = flow.SplitRef(k.definition.GetStore().GetConnection())
	return connection, k.definition.GetStore().GetCollection()
}

// embed returns vectors of length 1. The first call settles the knowledge base's model and store.
func (k *knowledge) embed(ctx context.Context, texts []string, query bool) ([][]float32, error) {
	reply, err := k.Models.Embed(ctx, &modelv1.EmbedRequest{Model: k.model, Texts: texts, Query: query, Origin: k.pinned.GetEmbedding()})
	if err != nil {
		return nil, fault.Relay(err)
	}
	k.count(reply.GetUsage())
	embedded := make([][]float32, len(texts))
	for i, vector := range reply.GetVectors() {
		embedded[i] = vector.GetValues()
		if !normalise(embedded[i]) {
			return nil, fault.Refused("INVALID_EMBEDDING", "%s gave a vector that is zero or not finite", reply.GetModel())
		}
		if k.base.Model == "" {
			if err := k.adopt(ctx, reply.GetModel(), len(embedded[i])); err != nil {
				return nil, err
			}
		}
		if reply.GetModel() != k.base.AnsweredBy || len(embedded[i]) != k.base.Dimensions {
			return nil, fault.Refused(reasonModelMismatch, "the knowledge base %q was embedded by %s in %d dimensions, but %s answered in %d; %s",
				k.base.Name, k.base.AnsweredBy, k.base.Dimensions, reply.GetModel(), len(embedded[i]), startAfresh)
		}
	}
	return embedded, nil
}

// create stores a draft. If another call was quicker, what follows goes to that one's knowledge base.
func (k *knowledge) create(ctx context.Context) error {
	if !k.draft {
		return nil
	}
	created, err := k.Store.Create(ctx, k.base)
	if err == nil {
		k.base.ID, k.draft = created.ID, false
	}
	return err
}

// adopt first tries the store, so that a mistyped one is not remembered.
func (k *knowledge) adopt(ctx context.Context, answeredBy string, dimensions int) error {
	k.base.Embedding = store.Embedding{Model: k.model, AnsweredBy: answeredBy, Dimensions: dimensions}
	k.base.Connection, k.base.Collection = k.definedStore()
	if k.base.Connection == "" && k.Own != nil {
		k.base.Connection, k.base.Collection = stores.OwnName, ""
	}
	held, scope, err := k.vectors(ctx)
	if err == nil && k.base.Connection != "" {
		probe := make([]float32, dimensions)
		probe[0] = 1
		_, err = held.Search(ctx, scope, vectors.Query{Vector: probe, Limit: 1})
	}
	if err == nil {
		err = k.create(ctx)
	}
	if err == nil {
		k.base.Embedding, err = k.Store.Adopt(ctx, k.base, k.base.Embedding)
	}
	if err != nil {
		k.base.Embedding = store.Embedding{}
		return err
	}
	return k.chooseModel(k.model)
}

func normalise(vector []float32) bool {
	var sum float64
	for _, x := range vector {
		sum += float64(x) * float64(x)
	}
	length := math.Sqrt(sum)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return length > 0 && !math.IsInf(length, 0)
}

// count adds what embedding and reranking can use.
func (k *knowledge) count(used *modelv1.Usage) {
	k.usage = &modelv1.Usage{
		InputTokens: k.usage.GetInputTokens() + used.GetInputTokens(),
		TotalTokens: k.usage.GetTotalTokens() + used.GetTotalTokens(),
		Cost:        k.usage.GetCost() + used.GetCost(),
	}
}

func (k *knowledge) vectors(ctx context.Context) (vectors.Store, vectors.Scope, error) {
	scope := vectors.Scope{Workspace: auth.From(ctx).Workspace, KnowledgeBase: k.base.ID, Dimensions: k.base.Dimensions}
	switch k.base.Connection {
	case "":
		return k.Embedded, scope, nil
	case stores.OwnName:
		held, err := k.Own.Open(ctx)
		return held, scope, err
	}
	conn, err := k.Connections.Open(ctx, cmp.Or(k.pinned.GetStoreConnectionRef(), k.definition.GetStore().GetConnection(), k.base.Connection))
	if err != nil {
		return nil, scope, err
	}
	held, err := k.Outside.Open(ctx, conn, k.base.Collection)
	return held, scope, err
}

// sweep deletes the points that belong to no document. Searches ignore them, so a failure only leaves them to the next write.
func (k *knowledge) sweep(ctx context.Context) {
	if k.base.Model == "" {
		return
	}
	err := k.Store.Sweep(ctx, k.base, func(ids []string) error {
		held, scope, err := k.vectors(ctx)
		if err != nil {
			return err
		}
		return held.Delete(ctx, scope, ids)
	})
	if err != nil && ctx.Err() == nil {
		k.Log.WarnContext(ctx, "old vectors stay until the next write", "knowledge_base", k.base.Name, "error", err)
	}
}
