package openai

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	textEvent   = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	finishEvent = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// speaker is a transport without a network. It writes a reply's body and then leaves it open; nil never answers.
type speaker func(io.Writer)

func (speak speaker) RoundTrip(req *http.Request) (*http.Response, error) {
	if speak == nil {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	body, w := io.Pipe()
	context.AfterFunc(req.Context(), func() { w.CloseWithError(req.Context().Err()) })
	go speak(w)
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func model(t *testing.T, baseURL, id string, speak speaker) *Model {
	conn, err := connection.New("c", &flowv1.Connection{Type: "local", BaseUrl: baseURL}, "")
	if err != nil {
		t.Fatal(err)
	}
	return New(&provider.Endpoint{Connection: conn, Transport: speak, Limits: limits.Default()}, id)
}

func TestIdleTimeout(t *testing.T) {
	say := func(pause time.Duration, events ...string) speaker {
		return func(w io.Writer) {
			for _, event := range events {
				<-time.After(pause)
				_, _ = io.WriteString(w, event)
			}
		}
	}
	for name, c := range map[string]struct {
		speak       speaker
		callerPause time.Duration
		want        string
	}{
		"no headers":         {nil, 0, "MODEL_TIMEOUT"},
		"silence mid-answer": {say(0, textEvent), 0, "MODEL_TIMEOUT"},
		"slow but steady":    {say(provider.IdleTimeout-time.Second, textEvent, ": thinking\n", textEvent, finishEvent), 0, "stop"},
		"slow caller":        {say(0, textEvent, textEvent, finishEvent), 2 * provider.IdleTimeout, "stop"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var last string
				for chunk, err := range model(t, "http://model.test", "m", c.speak).Chat(t.Context(), &modelv1.ChatRequest{}) {
					last = chunk.GetFinish().GetReason() + fault.Reason(err)
					<-time.After(c.callerPause)
				}
				if last != c.want {
					t.Errorf("ended with %q, want %q", last, c.want)
				}
			})
		})
	}
}

func TestMaxTokensField(t *testing.T) {
	for _, c := range []struct{ baseURL, id, want string }{
		{"https://api.openai.com/v1", "gpt-4o", "max_completion_tokens"},
		{"https://eu.api.openai.com/v1", "gpt-4o", "max_completion_tokens"},
		{"https://acme.openai.azure.com/openai/v1", "mine", "max_completion_tokens"},
		{"https://proxy.test/v1", "gpt-5.4", "max_completion_tokens"},
		{"https://proxy.test/v1", "o1", "max_completion_tokens"},
		{"https://proxy.test/v1", "o1ive", "max_tokens"},
		{"https://api.mistral.ai/v1", "mistral-small", "max_tokens"},
	} {
		if got := model(t, c.baseURL, c.id, nil).maxTokensField(); got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.id, c.baseURL, got, c.want)
		}
	}
}
