package adapters_test

import (
	"net/http"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// Fields of requests, as JSON: a question, a tool, and two calls that another model made, answered out of order.
const (
	aQuestion    = `"messages":[{"role":"user","parts":[{"text":"Hi"}]}]`
	aTool        = `"tools":[{"name":"look"}]`
	aSchema      = `"outputSchemaJson":"{\"$schema\":\"x\",\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"number\",\"exclusiveMinimum\":0}}}"`
	foreignCalls = `"messages":[{"role":"user","parts":[{"text":"Hi"}]},
		{"role":"assistant","parts":[{"reasoning":"hm","seal":{"provider":"other","data":"AAAA"}},{"text":""},
			{"toolCall":{"id":"a:1","name":"look","argumentsJson":"{"}},{"toolCall":{"id":"b","name":"1 more"}}]},
		{"role":"tool","parts":[{"toolResult":{"callId":"b","text":"down","failed":true}}]},
		{"role":"tool","parts":[{"toolResult":{"callId":"a:1"}}]}`
)

func fromFields[M proto.Message](t *testing.T, message M, fields ...string) M {
	t.Helper()
	if err := protojson.Unmarshal([]byte("{"+strings.Join(fields, ",")+"}"), message); err != nil {
		t.Fatal(err)
	}
	return message
}

func finishOf(t *testing.T, model provider.Provider, req *modelv1.ChatRequest) (*modelv1.Finish, error) {
	h := listen(t.Context(), model, req)
	return h.finish, h.err
}

// wireCase is a request that a strict fake must accept, and texts that its body must and must not hold.
type wireCase struct {
	model      string
	fields     []string
	has, lacks []string
}

func list(texts ...string) []string { return texts }

func checkWire(t *testing.T, api string, cases map[string]wireCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			const answer = `{"n": 1}`
			fake, model := target{api, c.model}.start(t, providers.Reply{Text: answer})
			finish, err := finishOf(t, model, fromFields(t, &modelv1.ChatRequest{}, c.fields...))
			if err != nil || finish.GetReason() != "stop" || finish.GetMessage().GetParts()[0].GetText() != answer {
				t.Fatal(finish, err)
			}
			body := string(fake.Requests()[0].Body)
			for _, text := range c.has {
				if !strings.Contains(body, text) {
					t.Errorf("no %s in %s", text, body)
				}
			}
			for _, text := range c.lacks {
				if strings.Contains(body, text) {
					t.Errorf("%s in %s", text, body)
				}
			}
		})
	}
}

// A model's own turn comes back with its signature, and one call is all that single_tool_call lets through.
func TestGeminiAndBedrockGetTheirSealsBack(t *testing.T) {
	for api, c := range map[string]struct{ id, want string }{
		"gemini":  {"gemini-3-pro-preview", `"thoughtSignature":"c2lnbmVk`},
		"bedrock": {"arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0", `"budget_tokens"`},
	} {
		for _, whole := range list(`"whole":true`, `"whole":false`) {
			fake, model := target{api, c.id}.start(t, providers.Reply{Reasoning: "let me see", Calls: []providers.Call{{Name: "look", Arguments: `{"a": 1}`}, {Name: "look"}}})
			req := fromFields(t, &modelv1.ChatRequest{}, aQuestion, aTool, whole, `"reasoningEffort":"low","singleToolCall":true`)
			finish, err := finishOf(t, model, req)
			parts := finish.GetMessage().GetParts()
			if err != nil || len(parts) != 2 || parts[0].GetReasoning() != "let me see" {
				t.Fatal(api, finish, err)
			}
			result := fromFields(t, &modelv1.Message{}, `"role":"tool","parts":[{"toolResult":{"callId":"`+parts[1].GetToolCall().GetId()+`"}}]`)
			req.Messages = append(req.Messages, finish.GetMessage(), result)
			if _, err := finishOf(t, model, req); err != nil || !strings.Contains(string(fake.Requests()[1].Body), c.want) || fake.Requests()[1].Model != c.id {
				t.Errorf("%s: %v: %s", api, err, fake.Requests()[1].Body)
			}
		}
	}
}

func TestGeminiAndBedrockEmbedInBatches(t *testing.T) {
	texts := make([]string, 101)
	for i := range texts {
		texts[i] = strings.Repeat("x", i+1)
	}
	for _, c := range []struct {
		api, id    string
		dimensions int32
		requests   int
	}{
		{"gemini", "models/gemini-embedding-001", 8, 2},
		{"bedrock", "amazon.titan-embed-text-v2:0", 256, 101},
		{"bedrock", "amazon.titan-embed-text-v1", 1536, 101},
		{"bedrock", "cohere.embed-english-v3", 1024, 2},
		{"bedrock", "us.cohere.embed-v4:0", 512, 2},
	} {
		fake, model := target{c.api, c.id}.start(t)
		reply, err := model.(provider.Embedder).Embed(t.Context(), &modelv1.EmbedRequest{Texts: texts, Dimensions: &c.dimensions})
		if err != nil || len(reply.GetVectors()) != len(texts) || len(fake.Requests()) != c.requests || reply.GetUsage().GetInputTokens() == 0 {
			t.Fatal(c.id, err, len(fake.Requests()), reply.GetUsage())
		}
		for i, vector := range reply.GetVectors() {
			if int(vector.GetValues()[0]) != i+1 {
				t.Fatalf("%s: vector %d is another text's", c.id, i)
			}
		}
	}
}

func TestGeminiAndBedrockListEveryPage(t *testing.T) {
	for _, api := range list("gemini", "bedrock") {
		fake, model := target{api, ""}.start(t)
		if ids, err := model.(provider.Lister).Models(t.Context()); err != nil || len(ids) != 2 || ids[1] != fake.Model {
			t.Error(api, ids, err)
		}
	}
}

func TestGeminiAndBedrockThroughAWorkspacesConnection(t *testing.T) {
	id := providers.BedrockIdentity.KeyID
	for _, c := range []struct {
		api, secret string
		works       bool
	}{
		{"gemini", providers.Key, true}, {"gemini", "mistyped", false},
		{"bedrock", providers.Key, true}, {"bedrock", id + ":" + providers.Key, true},
		{"bedrock", id + ":mistyped", false}, {"bedrock", "", false},
	} {
		fake := providers.Start(t, c.api)
		conn, err := connection.New("own", fake.Connection(), c.secret)
		if err != nil {
			t.Fatal(err)
		}
		model, _ := adapters.For(&provider.Endpoint{Connection: conn, Transport: http.DefaultTransport, Limits: limits.Default()}, fake.Model)
		_, err = finishOf(t, model, fromFields(t, &modelv1.ChatRequest{}, aQuestion))
		if c.works != (err == nil) || !c.works && provider.FailureIn(err) != provider.BadKey {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestTheFakesOfGeminiAndBedrockAreStrict(t *testing.T) {
	const asks = `{"role":"user","parts":[{"text":"a"}]},{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]},`
	const says = `{"role":"user","content":[{"text":"a"}]}`
	for _, c := range []struct{ api, body, why string }{
		{"gemini", `{"contents":[` + asks + `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":""}}}]}]}`, "thought_signature"},
		{"gemini", `{"contents":[` + asks + `{"role":"user","parts":[{"text":"a"}]}]}`, "number of function response"},
		{"bedrock", `{"messages":[` + says + "," + says + "," + says + `]}`, "alternate"},
		{"bedrock", `{"messages":[{"role":"user","content":[{"text":" "}]}]}`, "blank"},
		{"bedrock", `{"messages":[` + says + `,{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"f","input":{}}}]},` + says + `]}`, "toolConfig"},
	} {
		fake := providers.Start(t, c.api)
		path := map[string]string{"gemini": "/v1beta/models/" + fake.Model + ":generateContent", "bedrock": "/model/m/converse"}[c.api]
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, fake.BaseURL+path, strings.NewReader(c.body))
		req.Header = http.Header{"X-Goog-Api-Key": {providers.Key}, "Authorization": {"Bearer " + providers.Key}}
		reply, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
		if refused := fake.Requests()[0].Refused; reply.StatusCode != http.StatusBadRequest || !strings.Contains(refused, c.why) {
			t.Errorf("%s: %d %q", c.body, reply.StatusCode, refused)
		}
	}
}
