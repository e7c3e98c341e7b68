package gateway_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const (
	postChat = "POST /v1/chat/completions"
	hello    = `"model": "m", "messages": [{"role": "user", "content": "hi"}]`
)

// openAIRequests has a sound body for each OpenAI-compatible route that takes one.
var openAIRequests = map[string]string{
	postChat:                      "{" + hello + "}",
	"POST /v1/embeddings":         `{"model": "m", "input": "a", "input_type": "query", "dimensions": 2}`,
	"POST /v1/rerank":             `{"model": "m", "query": "q", "documents": ["a", {"text": "b"}, "c"], "top_n": 2, "return_documents": true}`,
	"POST /v1/images/generations": `{"model": "m", "prompt": "p", "n": 1, "size": "512x256", "quality": "auto", "seed": 0}`,
}

// models stands in for the model gateway. A chat gets its chunks, and then its error.
type models struct {
	modelv1.UnimplementedModelServiceServer
	chunks []*modelv1.ChatChunk
	err    error
	asked  proto.Message
}

func (m *models) Chat(req *modelv1.ChatRequest, stream modelv1.ModelService_ChatServer) error {
	m.asked = req
	for _, chunk := range m.chunks {
		if err := stream.Send(chunk); err != nil {
			return err
		}
	}
	return m.err
}

func (m *models) Embed(_ context.Context, req *modelv1.EmbedRequest) (*modelv1.EmbedResponse, error) {
	m.asked = req
	return &modelv1.EmbedResponse{Model: "c/m", Vectors: []*modelv1.Vector{{Values: []float32{0.1, -2}}}}, nil
}

func (m *models) Rerank(_ context.Context, req *modelv1.RerankRequest) (*modelv1.RerankResponse, error) {
	m.asked = req
	return &modelv1.RerankResponse{Model: "c/m", Scores: []float32{0.2, 0.9, 0.1}}, nil
}

func (m *models) GenerateImage(_ context.Context, req *modelv1.GenerateImageRequest) (*modelv1.GenerateImageResponse, error) {
	m.asked = req
	return &modelv1.GenerateImageResponse{Model: "c/m", Images: []*modelv1.Attachment{{MediaType: "image/png", Data: []byte("png")}}}, nil
}

func (m *models) ListModels(_ context.Context, req *modelv1.ListModelsRequest) (*modelv1.ListModelsResponse, error) {
	m.asked = req
	return &modelv1.ListModelsResponse{Models: []string{"c/org/m", "smart"}}, nil
}

type noFlows struct {
	registryv1.UnimplementedFlowServiceServer
}

func (noFlows) ListSignatures(context.Context, *registryv1.ListSignaturesRequest) (*registryv1.ListSignaturesResponse, error) {
	return &registryv1.ListSignaturesResponse{}, nil
}

func (m *models) serve(t *testing.T) client {
	local := rpc.NewLocal(chain())
	local.Register(rpc.Service{Desc: &modelv1.ModelService_ServiceDesc, Impl: m}, rpc.Service{Desc: &registryv1.FlowService_ServiceDesc, Impl: noFlows{}})
	return serve(t, handler(t, local))
}

func (m *models) wantAsked(t *testing.T, text string) {
	t.Helper()
	want := m.asked.ProtoReflect().New().Interface()
	if err := prototext.Unmarshal([]byte(text), want); err != nil || !proto.Equal(m.asked, want) {
		t.Errorf("asked %v\nwant  %v (%v)", m.asked, want, err)
	}
}

// answering takes chunks in the text format.
func answering(chunks ...string) *models {
	m := &models{}
	for _, text := range chunks {
		chunk := &modelv1.ChatChunk{}
		m.chunks = append(m.chunks, must(chunk, prototext.Unmarshal([]byte(text), chunk)))
	}
	return m
}

func (c client) chat(fields string) reply { return c.do(postChat, strings.NewReader("{"+fields+"}")) }

// wantFailure checks an error in OpenAI's shape.
func (r reply) wantFailure(status int, code, words string) {
	r.t.Helper()
	var body struct {
		Error struct{ Message, Code, Type string }
	}
	text := r.text()
	if json.Unmarshal([]byte(text), &body) != nil || r.status != status || body.Error.Code != code || body.Error.Type == "" || !strings.Contains(body.Error.Message, words) {
		r.t.Errorf("got %d %s\nwant %d %s with %q", r.status, text, status, code, words)
	}
}

func (r reply) wantWithin(pieces ...string) {
	r.t.Helper()
	text := r.text()
	rest := text
	for _, piece := range pieces {
		var found bool
		if _, rest, found = strings.Cut(rest, piece); !found {
			r.t.Errorf("got %d %s\nwant, in its turn, %s", r.status, text, piece)
			return
		}
	}
}
