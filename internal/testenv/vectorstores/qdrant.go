package vectorstores

import (
	"context"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// QdrantServer is a fake of Qdrant's gRPC API in strict mode: it filters on indexed fields alone.
// A write that does not ask to wait is acknowledged and never shows.
type QdrantServer struct {
	// URL is the base_url of a connection to the server.
	URL string

	mu          sync.Mutex
	collections map[string]*qdrantCollection
	stalled     bool
}

type qdrantCollection struct {
	vectors *qdrant.VectorsConfig
	indexes map[string]*qdrant.PayloadSchemaInfo
	points  map[string]record
}

// Qdrant starts a fake that lasts until the test ends.
func Qdrant(t testing.TB) *QdrantServer {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &QdrantServer{URL: "http://" + listener.Addr().String(), collections: map[string]*qdrantCollection{}}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(32<<20), grpc.UnaryInterceptor(s.admit))
	qdrant.RegisterCollectionsServer(server, qdrantCollections{s: s})
	qdrant.RegisterPointsServer(server, qdrantPoints{s: s})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return s
}

// Stall makes later writes of points end with the status wait_timeout, unapplied.
func (s *QdrantServer) Stall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = true
}

// Wipe drops every collection.
func (s *QdrantServer) Wipe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.collections)
}

func (s *QdrantServer) admit(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if keys := metadata.ValueFromIncomingContext(ctx, "api-key"); !slices.Equal(keys, []string{Key}) {
		return nil, status.Errorf(codes.Unauthenticated, "Invalid API key %q", keys)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return handle(ctx, req)
}

func (s *QdrantServer) collection(name string) (*qdrantCollection, error) {
	if c := s.collections[name]; c != nil {
		return c, nil
	}
	return nil, status.Errorf(codes.NotFound, "Not found: Collection `%s` doesn't exist!", name)
}

func wrongInput(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, "Wrong input: "+format, args...)
}

type qdrantCollections struct {
	qdrant.UnimplementedCollectionsServer

	s *QdrantServer
}

func (q qdrantCollections) Create(_ context.Context, req *qdrant.CreateCollection) (*qdrant.CollectionOperationResponse, error) {
	name, params := req.GetCollectionName(), req.GetVectorsConfig().GetParams()
	switch {
	case name == "" || len(name) > 255 || strings.ContainsAny(name, "<>:\"/\\|?*\x00\x1f"):
		return nil, wrongInput("%q is not a collection name", name)
	case q.s.collections[name] != nil:
		return nil, status.Errorf(codes.AlreadyExists, "Wrong input: Collection `%s` already exists!", name)
	case params.GetSize() < 1 || params.GetSize() > 65536:
		return nil, wrongInput("size must be from 1 to 65536")
	case params.GetDistance() == qdrant.Distance_UnknownDistance:
		return nil, wrongInput("malformed distance parameter")
	}
	q.s.collections[name] = &qdrantCollection{vectors: req.GetVectorsConfig(), indexes: map[string]*qdrant.PayloadSchemaInfo{}, points: map[string]record{}}
	return &qdrant.CollectionOperationResponse{Result: true}, nil
}

func (q qdrantCollections) Get(_ context.Context, req *qdrant.GetCollectionInfoRequest) (*qdrant.GetCollectionInfoResponse, error) {
	c, err := q.s.collection(req.GetCollectionName())
	if err != nil {
		return nil, err
	}
	info := &qdrant.CollectionInfo{
		Status:        qdrant.CollectionStatus_Green,
		Config:        &qdrant.CollectionConfig{Params: &qdrant.CollectionParams{VectorsConfig: c.vectors}},
		PayloadSchema: maps.Clone(c.indexes),
	}
	return &qdrant.GetCollectionInfoResponse{Result: info}, nil
}
