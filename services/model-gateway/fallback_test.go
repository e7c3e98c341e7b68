package modelgateway_test

import (
	"context"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// faked makes the servers the connections a, b and so on.
func faked(servers ...*providers.Server) setup {
	s := setup{connections: connections{}, allow: []string{"127.0.0.1"}}
	for i, server := range servers {
		s.connections["default/"+string(rune('a'+i))] = held(server.API, server.BaseURL, providers.Key)
	}
	return s
}

func TestABrokenAnswerFallsBackOnlyIfTheCallerCanTakeIt(t *testing.T) {
	for _, c := range []struct {
		whole, restart bool
		seen, model    string
	}{{seen: "false"}, {whole: true, model: "b/m"}, {restart: true, seen: "false|true", model: "b/m"}} {
		second := providers.Start(t, "groq", providers.Reply{Text: "true"})
		s := faked(providers.Start(t, "openai", providers.Reply{Text: "false", Cut: true}), second)
		s.named = map[string][]string{"smart": {"a/m", "b/m"}}
		req := question("smart", "hi")
		req.Whole, req.AllowRestart = c.whole, c.restart
		stream, err := s.start(t).Chat(in(t, auth.DefaultWorkspace), req)
		var seen strings.Builder
		var chunk *modelv1.ChatChunk
		for err == nil && chunk.GetFinish() == nil {
			if chunk, err = stream.Recv(); chunk.GetRestart() {
				seen.WriteString("|")
			}
			seen.WriteString(chunk.GetText())
		}
		if seen.String() != c.seen || chunk.GetFinish().GetModel() != c.model || (len(second.Requests()) > 0) != (c.model != "") {
			t.Errorf("%+v: saw %q, then %v, %v", c, seen.String(), chunk, err)
		}
	}
}

func TestEmbeddingsKeepTheirVectorSpace(t *testing.T) {
	other := providers.Start(t, "openai")
	s := faked(providers.Start(t, "openai", providers.Reply{Status: 503}), other, providers.Start(t, "openai"))
	s.named = map[string][]string{"same": {"a/small", "b/large", "c/small"}, "mixed": {"a/small", "b/large"}}
	client, ctx := s.start(t), in(t, auth.DefaultWorkspace)
	if got, err := client.Embed(ctx, &modelv1.EmbedRequest{Model: "same", Texts: []string{"x"}}); got.GetModel() != "c/small" {
		t.Errorf("got %v, %v", got, err)
	}
	_, err := client.Embed(ctx, &modelv1.EmbedRequest{Model: "mixed", Texts: []string{"x"}})
	if fault.Reason(fault.Relay(err)) != "MODEL_ERROR" || len(other.Requests()) > 0 {
		t.Errorf("got %v, and the other model %d requests", err, len(other.Requests()))
	}
}

func TestAKeyCannotSetTheOrigin(t *testing.T) {
	s := faked(providers.Start(t, "openai", providers.Reply{Text: "ok"}))
	s.service = rpc.Gateway
	client, req := modelv1.NewModelServiceClient(rpc.WithKey(s.connect(t), "boss")), question("a/m", "hi")
	chat(t.Context(), client, req).wantAnswer(t, "ok")
	req.Origin = &modelv1.Origin{Flow: "someone-elses"}
	chat(t.Context(), client, req).wantFault(t, "SERVICE_DENIED", "origin")
	if _, err := client.Embed(t.Context(), &modelv1.EmbedRequest{Model: "a/m", Texts: []string{"x"}, Origin: req.GetOrigin()}); status.Code(err) != codes.PermissionDenied {
		t.Errorf("got %v", err)
	}
}

func TestAFullConnectionGivesWayUntilItsCallIsCancelled(t *testing.T) {
	first := providers.Start(t, "openai", providers.Reply{Text: "slow", Hang: true}, providers.Reply{Text: "first"})
	s := faked(first, providers.Start(t, "openai", providers.Reply{Text: "second"}))
	s.connections["default/a"].Connection.MaxConcurrency = 1
	s.named = map[string][]string{"smart": {"a/m", "b/m"}}
	client, ctx := s.start(t), in(t, auth.DefaultWorkspace)
	slow, cancel := context.WithCancel(ctx)
	defer cancel()
	go chat(slow, client, question("smart", "hi"))
	<-first.Hanging
	chat(ctx, client, question("smart", "hi")).wantAnswer(t, "second")
	cancel()
	<-first.Left
	chat(ctx, client, question("a/m", "hi")).wantAnswer(t, "first")
}
