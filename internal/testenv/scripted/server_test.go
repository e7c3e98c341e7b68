package scripted_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	user   = `{"role": "user", "content": "hi"}`
	call   = `{"role": "assistant", "content": null, "tool_calls": [{"id": "a"}]}`
	result = `{"role": "tool", "tool_call_id": "a", "content": "1"}`
)

type response struct {
	status int
	body   string
}

// post returns a zero response if the connection fails.
func post(ctx context.Context, url, key, body string) response {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return response{}
	}
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return response{}
	}
	defer func() { _ = resp.Body.Close() }()
	data, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, string(data)}
}

func ask(ctx context.Context, s *scripted.Server, body string) response {
	return post(ctx, s.BaseURL+"/chat/completions", scripted.APIKey, body)
}

func chat(messages ...string) string {
	return `{"model": "m", "messages": [` + strings.Join(messages, ",") + `]}`
}

// expect checks the status, and that the body holds the parts in order.
func expect(t *testing.T, got response, status int, parts ...string) {
	t.Helper()
	if got.status != status {
		t.Fatalf("got %d %s, want %d", got.status, got.body, status)
	}
	rest := got.body
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order in %s", part, got.body)
		}
	}
}

func TestScriptFromYAML(t *testing.T) {
	t.Parallel()
	var got []scripted.Entry
	err := yaml.Unmarshal([]byte(`[plain, {status: 500}, {text: late, delay: 0.4, finish: length},
  {tools: [[pay, {to: alder, at: [1, true]}], [lookup, '{"id": '], [none, {}]]}]`), &got)
	want := []scripted.Entry{
		{Text: "plain"},
		{Status: 500},
		{Text: "late", Delay: 400 * time.Millisecond, Finish: "length"},
		{Tools: []scripted.ToolCall{{"pay", `{"to":"alder","at":[1,true]}`}, {"lookup", `{"id": `}, {"none", "{}"}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	for _, bad := range []string{`[{txt: a}]`, `[{tools: [[pay]]}]`, `[[a]]`} {
		if yaml.Unmarshal([]byte(bad), &got) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestFollowsTheScript(t *testing.T) {
	t.Parallel()
	s := scripted.New(t, scripted.Entry{Status: 503}, scripted.Entry{Tools: []scripted.ToolCall{{"pay", "{}"}}})
	expect(t, ask(t.Context(), s, chat(user)), 503)
	expect(t, ask(t.Context(), s, chat(user, call, result)), 200, `"finish_reason":"tool_calls"`, `"name":"pay"`, `"call_1_0"`)
	expect(t, ask(t.Context(), s, chat(user)), 400, "no entry for request 2")
	if requests := s.Requests(); len(requests) != 3 || requests[0].JSON["model"] != "m" {
		t.Errorf("recorded %+v", requests)
	}
}

func TestAnswersInCapitalsWithoutAScript(t *testing.T) {
	t.Parallel()
	parts := `{"role": "user", "content": [{"type": "text", "text": "ça "}, {"type": "text", "text": "va"}]}`
	expect(t, ask(t.Context(), scripted.New(t), chat(user, parts)), 200, `"content":"ÇA VA"`)
}

func TestStreamsInPieces(t *testing.T) {
	t.Parallel()
	s := scripted.New(t, scripted.Entry{Text: "Zoë pays", Tools: []scripted.ToolCall{{"pay", "[1,2,3]"}}})
	expect(t, ask(t.Context(), s, `{"model": "m", "stream": true, "messages": [`+user+`]}`), 200,
		`"role":"assistant"`, `"Zoë p"`, `"ays"`, `"name":"pay"`, `"[1,2,"`, `"3]"`,
		`"finish_reason":"tool_calls"`, `"total_tokens":10`, "\n\ndata: [DONE]\n\n")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := scripted.New(t)
	expect(t, post(t.Context(), s.BaseURL+"/chat/completions", "wrong", chat(user)), 401)
	for body, cause := range map[string]string{
		`{`:                              "not a chat request",
		`{"messages": [` + user + `]}`:   "model is required",
		chat():                           "must not be empty",
		chat(`{"role": "robot"}`):        "unknown role",
		chat(user, call):                 "has no result",
		chat(user, call, user, result):   "has no result",
		chat(user, call, result, result): "awaits a result",
	} {
		expect(t, ask(t.Context(), s, body), 400, cause)
	}
}

func TestHits(t *testing.T) {
	t.Parallel()
	s := scripted.New(t)
	expect(t, post(t.Context(), s.URL+"/echo/a%2Fb?q=%26", "k", `{"n": 1.0}`), 200, `{"json":{"n":1.0},"path":"/echo/a%2Fb?q=%26"}`)
	expect(t, post(t.Context(), s.URL+"/other", "k", ""), 404)
	if got, want := s.Hits(), []string{"POST /echo/a%2Fb?q=%26", "POST /other"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.HitRequests()[0].Header.Get("Authorization"); got != "Bearer k" {
		t.Errorf("recorded the header %q", got)
	}
}

func TestHold(t *testing.T) {
	t.Parallel()
	s := scripted.New(t, scripted.Entry{Text: "held"}, scripted.Entry{Text: "free"})
	answers := make(chan response, 1)
	hold := func(n int) func() {
		release := s.Hold(n)
		go func() { answers <- ask(t.Context(), s, chat(user)) }()
		if _, err := s.Await(t.Context(), n); err != nil {
			t.Fatal(err)
		}
		return release
	}

	release := hold(0)
	expect(t, ask(t.Context(), s, chat(user)), 200, "free")
	if len(answers) > 0 {
		t.Fatal("the held request was answered")
	}
	release()
	expect(t, <-answers, 200, "held")

	hold(2)
	s.Stop()
	expect(t, <-answers, 0)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Await(ended, 3); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting with an ended context gave %v", err)
	}
}
