package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// The fakes refuse reasoning whose signature is wrong. That it comes back at all is checked here, since adapters can do without.
func TestTheOfficialOpenAIClient(t *testing.T) {
	python := testenv.Python(t, "openai")
	inBoth(t, func(t *testing.T, w *workspace) {
		args := []string{"testdata/openai_client.py", "http://" + w.replica.Gateway.HTTPAddr + "/v1", w.as("caller").key}
		// connect gives a check of the script a fake of its own.
		connect := func(check, api, model string, replies ...providers.Reply) *providers.Server {
			fake, name := providers.Start(t, api, replies...), check+"-"+api
			w.publishWithSecret(fake.Document(name, "SECRET"), providers.Key)
			if model == "" {
				model = fake.Model
			}
			args = append(args, check+"="+name+"/"+model)
			return fake
		}
		connect("text", "openai", "", providers.Reply{Text: "It is ☀ today", InputTokens: 7, OutputTokens: 4})
		connect("embeddings", "openai", "text-embedding-3-small")
		connect("refusals", "openai", "")
		connect("limited", "openai", "", providers.Reply{Status: http.StatusTooManyRequests, RetryAfter: "3600"})
		connect("spent", "openai", "", providers.Reply{Quota: true})
		connect("cut", "openai", "", providers.Reply{Text: "Half an answer", Cut: true})

		const loops, thought = 3, "I need both cities"
		calls := []providers.Call{{Name: "weather", Arguments: `{"city":"Oslo"}`}, {Name: "weather", Arguments: `{"city":"Rome"}`}}
		script := slices.Repeat([]providers.Reply{{Reasoning: thought, Calls: calls}, {Text: "Go to Rome"}}, loops)
		var fakes []*providers.Server
		for _, api := range []string{"openai", "anthropic", "gemini", "bedrock", "deepseek", "qwen", "groq", "mistral", "kimi", "openrouter", "together", "local"} {
			fakes = append(fakes, connect("tools", api, "", script...))
		}
		connect("models", "openai", "") // Last, since a listing uses up a reply of every fake.

		cmd := exec.CommandContext(w.ctx, python, args...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		for _, fake := range fakes {
			chats := slices.DeleteFunc(fake.Requests(), func(r providers.Request) bool { return r.Kind != "chat" })
			same(t, fake.API+": requests", len(chats), 2*loops)
			for i := 1; i < len(chats); i += 2 {
				answer, results := chats[i].Messages[1], chats[i].Messages[2].Results
				same(t, fake.API+": results", fmt.Sprint(results), fmt.Sprintf("[{%s cold} {%s warm}]", answer.Calls[0].ID, answer.Calls[1].ID))
				switch fake.API {
				case "anthropic", "bedrock", "deepseek":
					same(t, fake.API+": reasoning", answer.Reasoning, thought)
				case "gemini":
					signature := base64.StdEncoding.EncodeToString([]byte("signed by gemini"))
					same(t, "gemini: its own signature", strings.Contains(string(chats[i].Body), signature), true)
				}
			}
		}
	})
}
