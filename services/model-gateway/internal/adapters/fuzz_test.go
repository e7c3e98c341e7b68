package adapters_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func FuzzChatCompletions(f *testing.F) { fuzzAnswers(f, target{"openrouter", ""}) }
func FuzzResponses(f *testing.F)       { fuzzAnswers(f, target{"openai", "gpt-5-pro"}) }
func FuzzAnthropic(f *testing.F)       { fuzzAnswers(f, target{"anthropic", ""}) }
func FuzzGemini(f *testing.F)          { fuzzAnswers(f, target{"gemini", ""}) }
func FuzzBedrock(f *testing.F)         { fuzzAnswers(f, target{"bedrock", ""}) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// fuzzAnswers starts from what the provider's fake sends, and feeds the adapter from memory.
func fuzzAnswers(f *testing.F, c target) {
	replies := []providers.Reply{{Text: "One \"two\" é 😀 three", InputTokens: 7, OutputTokens: 5}, calling}
	fake := providers.Start(f, c.api, append(replies, replies...)...)
	endpoint := adapters.FromEnvironment(func(name string) string { return fake.Env()[name] })[c.api].Endpoint
	if endpoint.Limits = limits.Default(); c.model == "" {
		c.model = fake.Model
	}
	ask := func(t testing.TB, whole bool, transport roundTripper) heard {
		endpoint.Transport = transport
		model, err := adapters.For(endpoint, c.model)
		if err != nil {
			t.Fatal(err)
		}
		return listen(t.Context(), model, &modelv1.ChatRequest{Whole: whole, Tools: tools, ReasoningEffort: "medium", Messages: []*modelv1.Message{saying("user", "Hello")}})
	}
	answering := func(t testing.TB, status int, body []byte, piece uint8) heard {
		return ask(t, false, func(*http.Request) (*http.Response, error) {
			header := http.Header{}
			if c.api == "bedrock" && status == http.StatusOK && !bytes.HasPrefix(body, []byte("{")) {
				header.Set("Content-Type", "application/vnd.amazon.eventstream")
				body = framed(body)
			}
			return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(fuzzing.Pieces(body, piece))}, nil
		})
	}
	for _, whole := range []bool{false, false, true, true} {
		var seed bytes.Buffer
		ask(f, whole, func(r *http.Request) (*http.Response, error) {
			reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
			if err == nil {
				_, err = seed.ReadFrom(reply.Body)
			}
			return reply, err
		})
		body := seed.Bytes()
		if c.api == "bedrock" && !whole {
			f.Add(body, uint8(7), false)
			body = unframed(body)
		}
		if h := answering(f, http.StatusOK, body, 0); h.err != nil {
			f.Fatalf("the seed %q is no answer: %v", body, h.err)
		}
		f.Add(body, uint8(1), false)
	}
	f.Add([]byte(`{"error": {"type": "x", "code": 400, "message": "too long", "details": [{"retryDelay": "2s"}]}, "message": "no"}`), uint8(2), true)

	f.Fuzz(func(t *testing.T, body []byte, piece uint8, failed bool) {
		fuzzing.Bounded(t, len(body))
		status := map[bool]int{false: http.StatusOK, true: http.StatusBadRequest}[failed]
		h := answering(t, status, body, 0)
		wellAnswered(t, h)
		if got := answering(t, status, body, piece); got.summary() != h.summary() {
			t.Fatalf("in pieces of %d: %s\nat once: %s", piece, got.summary(), h.summary())
		}
		// No two events then have the same shape, so each is decoded in full.
		n := 0
		unlike := eventStart.ReplaceAllFunc(body, func(start []byte) []byte { n++; return append(bytes.Clone(start), strings.Repeat(" ", n)...) })
		if got := answering(t, status, unlike, 0); !failed && !bytes.HasPrefix(body, []byte{0}) && got.summary() != h.summary() {
			t.Fatalf("decoded in full: %s\nby shape: %s", got.summary(), h.summary())
		}
	})
}

var (
	eventStart = regexp.MustCompile(`(?m)^(data:|contentBlockDelta) \{`)
	madeUpID   = regexp.MustCompile(`call_[A-Z2-7]{26}`)
)

func (h heard) summary() string {
	return madeUpID.ReplaceAllString(fmt.Sprintf("%q %v %s", h.streamed, h.finish, fault.Reason(h.err)), "call")
}

func wellAnswered(t *testing.T, h heard) {
	if h.err != nil {
		fuzzing.Refusal(t, h.err)
		return
	}
	if _, err := proto.Marshal(h.finish); err != nil || h.finish == nil || h.streamed != h.text {
		t.Fatalf("after the text %q, the finish is %v (%v)", h.streamed, h.finish, err)
	}
	ids := map[string]bool{"": true}
	for _, call := range h.calls {
		if ids[call.GetId()] || call.GetName() == "" || call.GetArgumentsJson() == "" {
			t.Fatalf("the call %v is incomplete, or has another's id", call)
		}
		ids[call.GetId()] = true
	}
	if reason := h.finish.GetReason(); (reason == provider.FinishToolCalls) != (len(h.calls) > 0) || reason == provider.FinishStop && strings.TrimSpace(h.text) == "" {
		t.Fatalf("the reason does not fit: %v", h.finish)
	}
}

// framed makes Bedrock's frames of lines such as "messageStop {…}", since changed bytes would only fail a checksum.
// What starts as a frame does is left as it is.
func framed(lines []byte) []byte {
	if bytes.HasPrefix(lines, []byte{0}) {
		return lines
	}
	var out bytes.Buffer
	for line := range bytes.Lines(lines) {
		kind, payload, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
		message, sort := eventstream.Message{Payload: payload}, "event"
		if bytes.HasSuffix(kind, []byte("Exception")) {
			sort = "exception"
		}
		message.Headers.Set(":message-type", eventstream.StringValue(sort))
		message.Headers.Set(":"+sort+"-type", eventstream.StringValue(kind))
		_ = eventstream.NewEncoder().Encode(&out, message) // A line that cannot be framed is left out.
	}
	return out.Bytes()
}

func unframed(frames []byte) (lines []byte) {
	for in := bytes.NewReader(frames); ; {
		message, err := eventstream.NewDecoder().Decode(in, nil)
		if err != nil {
			return lines
		}
		lines = fmt.Appendf(lines, "%s %s\n", message.Headers.Get(":event-type"), bytes.TrimSpace(message.Payload))
	}
}
