package policy_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/guardrail/internal/judge"
	"github.com/headrace-dev/headrace/services/guardrail/internal/policy"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

// model answers by a function of the user's message, and keeps the requests.
type model struct {
	modelv1.ModelServiceClient
	answer func(ctx context.Context, shown string) (string, error)

	mu       sync.Mutex
	requests []*modelv1.ChatRequest
}

type stream struct {
	grpc.ClientStream
	chunk *modelv1.ChatChunk
}

func (s *stream) Recv() (chunk *modelv1.ChatChunk, _ error) {
	if chunk, s.chunk = s.chunk, nil; chunk == nil {
		return nil, io.EOF
	}
	return chunk, nil
}

func shown(req *modelv1.ChatRequest) string { return req.GetMessages()[1].GetParts()[0].GetText() }

func (m *model) Chat(ctx context.Context, req *modelv1.ChatRequest, _ ...grpc.CallOption) (grpc.ServerStreamingClient[modelv1.ChatChunk], error) {
	m.mu.Lock()
	m.requests = append(m.requests, req)
	m.mu.Unlock()
	text, err := m.answer(ctx, shown(req))
	return &stream{chunk: &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Finish{Finish: &modelv1.Finish{
		Reason: "stop", Usage: &modelv1.Usage{TotalTokens: 10},
		Message: &modelv1.Message{Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: text}}}},
	}}}}, err
}

func saying(answer string) *model {
	return &model{answer: func(context.Context, string) (string, error) { return answer, nil }}
}

func job(t *testing.T, rules string, m *model, v value.Value) policy.Job {
	t.Helper()
	var definition flowv1.GuardrailPolicy
	if err := protojson.Unmarshal([]byte(`{"rules": [`+rules+`]}`), &definition); err != nil {
		t.Fatal(err)
	}
	compiled, err := policy.Compile(&definition)
	if err != nil {
		t.Fatal(err)
	}
	return policy.Job{
		Policies: []policy.Named{{Name: "p", Policy: compiled}},
		Subject:  subject.New(v, "Ana Ruiz is at ana@example.org", "who is bo@example.org?"),
		Panel:    &judge.Panel{Models: m},
	}
}

func verdict(t *testing.T, j policy.Job) (_ *guardrailv1.CheckResponse, findings string) {
	t.Helper()
	got, err := j.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range got.GetFindings() {
		findings += fmt.Sprintf("%s %s %s:%d-%d;", f.GetAction(), f.GetType(), f.GetPath(), f.GetStart(), f.GetEnd())
	}
	return got, findings
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

const (
	maskPII = `{"pii": {}, "action": "mask"}`
	polite  = `{"judge": {"criteria": "It is polite."}}`
)

func TestOverlappingMasksMergeAndHideNothingFromOtherRules(t *testing.T) {
	j := job(t, maskPII+`, {"regex": {"pattern": "org now"}, "action": "mask"}, {"words": {"list": ["ana"]}, "action": "flag"}`, nil, "😀é ana@example.org now!")
	got, findings := verdict(t, j)
	same(t, findings, "mask EMAIL_ADDRESS :3-18;flag WORD :3-6;mask REGEX :15-22;")
	same(t, j.Subject.Whole(), "😀é <EMAIL_ADDRESS>!")
	same(t, got.GetBlocked(), false)
}

func TestAValueKeepsItsShape(t *testing.T) {
	v, _ := value.Parse([]byte(`{"z":[1.50,true,null,"a@example.org"],"b@example.org":{"n":4111111111111111},"c@example.org":1700000000000,"password":"hunter2-xY9"}`))
	j := job(t, maskPII+`, {"secrets": {}, "action": "mask"}`, nil, v)
	_, findings := verdict(t, j)
	same(t, string(value.JSON(j.Subject.Masked())),
		`{"z":[1.50,true,null,"<EMAIL_ADDRESS>"],"<EMAIL_ADDRESS>":{"n":"<CREDIT_CARD>"},"<EMAIL_ADDRESS> (2)":1700000000000,"password":"<PASSWORD>"}`)
	same(t, strings.HasPrefix(findings, "mask EMAIL_ADDRESS /z/3:0-13;mask EMAIL_ADDRESS /<EMAIL_ADDRESS>:0-13;mask CREDIT_CARD /<EMAIL_ADDRESS>/n:0-16;"), true)
	_, findings = verdict(t, job(t, `{"pii": {}}`, nil, v))
	same(t, strings.Contains(findings, "example"), false)
}

func TestAModelSeesNothingThatWasMasked(t *testing.T) {
	m := &model{answer: func(_ context.Context, shown string) (string, error) {
		if strings.Contains(shown, "<PERSON>") {
			return "```json\n{\"verdict\": \"pass\"}\n```", nil
		}
		return `{"entities": [{"type": "PERSON", "text": "Ana Ruiz"}]}`, nil
	}}
	j := job(t, polite+`, {"pii": {"model": "m"}, "action": "mask"}`, m, `x@example.org is "Ana Ruiz"`)
	j.Panel.Pinned = &guardrailv1.Pinned{Flow: "f", Models: map[string]*modelv1.Origin{"m": {ConnectionRef: "c@2"}}}
	got, findings := verdict(t, j)
	same(t, findings, "mask EMAIL_ADDRESS :0-13;mask PERSON :18-26;")
	same(t, shown(m.requests[0]), `{"text":"<EMAIL_ADDRESS> is \"Ana Ruiz\""}`)
	same(t, shown(m.requests[1]), `{"text":"<EMAIL_ADDRESS> is \"<PERSON>\"","context":"<PERSON> is at <EMAIL_ADDRESS>","query":"who is <EMAIL_ADDRESS>?"}`)
	same(t, m.requests[0].GetOrigin().GetFlow()+m.requests[0].GetOrigin().GetConnectionRef(), "fc@2")
	same(t, got.GetUsage().GetTotalTokens(), 20)
}

func TestACheapBlockSavesTheModel(t *testing.T) {
	m := saying("")
	got, _ := verdict(t, job(t, polite+`, {"words": {"list": ["falcon"]}}`, m, "Falcon"))
	same(t, got.GetCheck()+": "+got.GetReason(), "words: found WORD")
	same(t, len(m.requests), 0)
}

func TestAnUnclearAnswerIsAnError(t *testing.T) {
	for rule, answers := range map[string][]string{
		polite:                                 {"", "null", "pass", `{}`, `{"verdict": "maybe"}`, `It says {"verdict": "pass"}`, `{"verdict": "fail", "verdict": "pass"}`},
		`{"prompt_injection": {"model": "m"}}`: {`{"verdict": true}`},
		`{"grounding": {}, "action": "flag"}`:  {`{}`, `{"grounding": 1}`, `{"grounding": 9, "relevance": 1}`},
		`{"pii": {"model": "m"}}`:              {`{}`, `{"entities": [{"type": "PERSON", "text": "Nobody"}]}`},
	} {
		for _, answer := range answers {
			if _, err := job(t, rule, saying(answer), "hello").Check(t.Context()); fault.Reason(err) != "NO_VERDICT" {
				t.Errorf("%s answered with %s: %v", rule, answer, err)
			}
		}
	}
}

func TestASilentModelIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &model{answer: func(ctx context.Context, _ string) (string, error) { <-ctx.Done(); return "", ctx.Err() }}
		_, err := job(t, polite, m, "hello").Check(t.Context())
		same(t, fault.Reason(err), "CHECK_TIMEOUT")
	})
}

func TestAnErrorDoesNotQuoteTheText(t *testing.T) {
	m := &model{answer: func(_ context.Context, shown string) (string, error) {
		return "", fault.Invalid("MODEL_ERROR", "bad: %s", shown)
	}}
	_, err := job(t, polite, m, "the merger closes on Friday").Check(t.Context())
	same(t, fault.Reason(err), "MODEL_ERROR")
	same(t, strings.Contains(err.Error(), "merger"), false)
}

func TestAJudgeSeesAMarkerAtTheEdgeOfAPiece(t *testing.T) {
	m := &model{answer: func(_ context.Context, shown string) (string, error) {
		if strings.Contains(shown, "you fool") {
			return `{"verdict": "fail"}`, nil
		}
		return `{"verdict": "pass"}`, nil
	}}
	for _, at := range []int{10996, 11996, 22996} {
		got, _ := verdict(t, job(t, polite, m, strings.Repeat("é", at)+"you fool"+strings.Repeat(".", 9000)))
		same(t, got.GetCheck(), "judge")
	}
}

func TestFindingsBeyondTheLimitStillCount(t *testing.T) {
	j := job(t, maskPII+`, {"words": {"list": ["falcon"]}}`, nil, strings.Repeat("a@example.org ", 10005)+"falcon")
	got, _ := j.Check(t.Context())
	same(t, got.GetBlocked(), true)
	same(t, got.GetOmittedFindings(), 5)
	same(t, strings.Contains(j.Subject.Whole(), "@"), false)
}

func TestTheScoreIsTheLowerOne(t *testing.T) {
	for threshold, passed := range map[*float64]bool{nil: false, new(0.6): true} {
		got, err := job(t, `{"grounding": {"threshold": 0.8}}`, saying(`{"grounding": 0.9, "relevance": 0.6}`), "hello").Score(t.Context(), threshold)
		same(t, err, nil)
		same(t, got.GetScore(), 0.6)
		same(t, got.GetPassed(), passed)
	}
}
