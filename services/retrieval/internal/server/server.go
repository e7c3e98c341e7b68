// Package server implements RetrievalService.
package server

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/retrieval/internal/keyword"
	"github.com/headrace-dev/headrace/services/retrieval/internal/load"
	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// Server needs all its fields set.
type Server struct {
	retrievalv1.UnimplementedRetrievalServiceServer

	Store       *store.Store
	Keywords    *mirror.Cache[*keyword.Index]
	Embedded    vectors.Store
	Outside     *stores.Outside
	Own         *stores.Own // nil if the operator gave no store
	Loader      *load.Loader
	Lookup      registryv1.LookupServiceClient
	Connections *connection.Client
	Models      modelv1.ModelServiceClient
	Limits      limits.Limits
	Log         *slog.Logger
}

// GetKnowledgeBase implements RetrievalService.
func (s *Server) GetKnowledgeBase(ctx context.Context, req *retrievalv1.GetKnowledgeBaseRequest) (*retrievalv1.KnowledgeBase, error) {
	base, err := s.Store.Base(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	return baseProto(base), nil
}

// ListKnowledgeBases implements RetrievalService.
func (s *Server) ListKnowledgeBases(ctx context.Context, req *retrievalv1.ListKnowledgeBasesRequest) (*retrievalv1.ListKnowledgeBasesResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	bases, err := s.Store.Bases(ctx, page.After, page.Size+1)
	reply := &retrievalv1.ListKnowledgeBasesResponse{}
	bases, reply.NextPageToken = rpc.Cut(page, bases, func(b *store.Base) string { return b.Name })
	for _, base := range bases {
		reply.KnowledgeBases = append(reply.KnowledgeBases, baseProto(base))
	}
	return reply, err
}

// DeleteKnowledgeBase implements RetrievalService. The vectors go first, since only the rows say where they are.
func (s *Server) DeleteKnowledgeBase(ctx context.Context, req *retrievalv1.DeleteKnowledgeBaseRequest) (*emptypb.Empty, error) {
	base, err := s.Store.Base(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	if base.Model != "" {
		held, scope, err := (&knowledge{Server: s, base: base}).vectors(ctx)
		if err == nil {
			err = held.Drop(ctx, scope)
		}
		if err != nil && !req.GetForce() {
			return nil, fault.Relay(err)
		}
	}
	defer s.Keywords.Forget(base.ID)
	return &emptypb.Empty{}, s.Store.Drop(context.WithoutCancel(ctx), base)
}

// GetDocument implements RetrievalService.
func (s *Server) GetDocument(ctx context.Context, req *retrievalv1.GetDocumentRequest) (*retrievalv1.Document, error) {
	base, err := s.Store.Base(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	document, err := s.Store.Document(ctx, base, req.GetId())
	if err != nil {
		return nil, err
	}
	return documentProto(document), nil
}

// ListDocuments implements RetrievalService.
func (s *Server) ListDocuments(ctx context.Context, req *retrievalv1.ListDocumentsRequest) (*retrievalv1.ListDocumentsResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	base, err := s.Store.Base(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	documents, err := s.Store.Heads(ctx, base, page.After, page.Size+1)
	reply := &retrievalv1.ListDocumentsResponse{}
	documents, reply.NextPageToken = rpc.Cut(page, documents, func(d *store.Document) string { return d.ID })
	for _, document := range documents {
		reply.Documents = append(reply.Documents, documentProto(document))
	}
	return reply, err
}

// DeleteDocument implements RetrievalService.
func (s *Server) DeleteDocument(ctx context.Context, req *retrievalv1.DeleteDocumentRequest) (*emptypb.Empty, error) {
	base, err := s.Store.Base(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	if err := s.Store.Commit(ctx, base, []*store.Document{{ID: req.GetId()}}); err != nil {
		return nil, err
	}
	(&knowledge{Server: s, base: base}).sweep(ctx)
	return &emptypb.Empty{}, nil
}

func baseProto(b *store.Base) *retrievalv1.KnowledgeBase {
	shown := &retrievalv1.KnowledgeBase{
		Name: b.Name, EmbeddingModel: b.Model, Dimensions: int32(b.Dimensions), DocumentCount: &b.Documents, ChunkCount: &b.Chunks,
		CreateTime: timestamppb.New(time.UnixMicro(b.CreatedAt)), UpdateTime: timestamppb.New(time.UnixMicro(b.UpdatedAt)),
	}
	if b.Connection != "" {
		shown.Store = &flowv1.VectorStore{Connection: b.Connection, Collection: b.Collection}
	}
	return shown
}

func documentProto(d *store.Document) *retrievalv1.Document {
	shown := &retrievalv1.Document{
		Id: d.ID, Title: d.Title, MetadataJson: d.Metadata, ChunkCount: d.ChunkCount, UpdateTime: timestamppb.New(time.UnixMicro(d.UpdatedAt)),
	}
	for _, chunk := range d.Chunks {
		shown.Chunks = append(shown.Chunks, &retrievalv1.Chunk{Text: chunk.Text, MetadataJson: chunk.Metadata})
	}
	return shown
}
