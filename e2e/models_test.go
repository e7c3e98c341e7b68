package e2e

import (
	"net/http"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// provider publishes a connection to a new fake of OpenAI.
func (w *workspace) provider(name string, replies ...providers.Reply) *providers.Server {
	server := providers.Start(w.t, "openai", replies...)
	w.publishWithSecret(server.Document(name, "SECRET"), providers.Key)
	return server
}

func TestANamedModelFallsBackWithARestart(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.provider("first", providers.Reply{Text: "A false start", Cut: true})
		w.provider("second", providers.Reply{Text: "The real story", InputTokens: 1000, OutputTokens: 1000})
		w.publish("{kind: model, name: smart, models: [first/gpt-4o, second/gpt-4o-mini]}")
		w.publish(chain("story", `{name: Hold, approval: {}}`, `{name: Tell, model: {model: smart}, max_retries: 1}`))
		waiting := w.run("story", "x")
		w.publish("{kind: model, name: smart, models: [second/gpt-4o]}")
		w.provider("second", providers.Reply{Text: "Newer"})

		var answer transcript
		for event := range w.watch(waiting.GetId(), "") {
			if answer.add(t, event); event.GetApproval().GetState() == executorv1.Approval_PENDING {
				w.approve(event.GetApproval().GetId())
			}
		}
		same(t, "answer", answer.text, "The real story")
		same(t, "restarts", answer.restarts, 1)
		run := w.settled(waiting.GetId())
		succeeded(t, run, "The real story")
		same(t, "cost", run.GetUsage().GetCost(), 0.00075)
		w.rest(http.MethodGet, "/v1/usage?since=2000-01-01&flow=story&group_by=model", "").expect(t, http.StatusOK, "second/gpt-4o-mini", "0.00075")

		const ask = `{"model": "smart", "messages": [{"role": "user", "content": "hi"}]}`
		eventually(w.ctx, t, "a direct call gets the current revisions", func() bool {
			return w.rest(http.MethodPost, "/v1/chat/completions", ask).status == http.StatusOK
		})
		w.shell().headrace("models", "list").expect(t, 0, "smart", "second/")
		w.shell().headrace("connections", "test", "second").expect(t, 0, "answers")
		w.shell().headrace("connections", "test", "first/gpt-4o").expect(t, 1, "before the answer was complete")
	})
}

func TestRetriesHappenInOneLayer(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		for name, c := range map[string]struct {
			settings string
			requests int
		}{"plain": {"", 3}, "retrying": {", max_retries: 1, retry_interval: 1ms", 2}, "once": {", at_most_once: true", 1}} {
			server := w.provider(name, providers.Reply{Status: http.StatusServiceUnavailable})
			w.publish(chain(name, "{name: Ask, model: {model: "+name+"/m}"+c.settings+"}"))
			failed(t, w.run(name, "x"), "MODEL_ERROR", "503")
			same(t, name+" requests", len(server.Requests()), c.requests)
		}
	})
}

func TestAKeysBudgetHoldsItsRuns(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("ask", `{name: Ask, model: {model: openai/gpt-4o, max_tokens: 1000}}`))
		caller := w.as("caller")
		w.shell().headrace("budgets", "set", "0.001", "caller", "--period", "day").expect(t, 0, "$0.001000")
		caller.rest(http.MethodPost, "/v1/budgets", `{"key": "caller", "limit": 9}`).expect(t, http.StatusForbidden)
		w.rest(http.MethodPost, "/v1/budgets", `{"key": "caller"}`).expect(t, http.StatusBadRequest, "limit")
		failed(t, caller.run("ask", "hi"), "BUDGET_EXCEEDED", `the key "caller"`)
		succeeded(t, w.run("ask", "hi"), "HI")
		w.rest(http.MethodDelete, "/v1/budgets?key=caller", "").expect(t, http.StatusOK)
		succeeded(t, caller.run("ask", "hi"), "HI")
		w.shell().headrace("budgets", "set", "1", "calller").expect(t, 0, `no key "calller"`)
		w.shell().headrace("budgets", "delete").expect(t, 1, "no budget")
	})
}

func TestEmbeddingsAndImages(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.provider("fake")
		w.publish(chain("vectors", `{name: Embed, embed: {model: fake/text-embedding-3-small, dimensions: 3}}`))
		succeeded(t, w.run("vectors", "abc"), []int{3, 'a', 1})
		succeeded(t, w.run("vectors", []string{"a", "bc"}), [][]int{{1, 'a', 1}, {2, 'b', 1}})
		succeeded(t, w.run("vectors", []string{}), []int{})
		failed(t, w.run("vectors", []string{"a", " "}), "INVALID_INPUT", "text 2 of 2")

		w.publish(chain("draw", `{name: Draw, generate_image: {model: fake/gpt-image-1, number_of_images: 2, width: 1024, height: 1024}}`,
			`{name: Last, transform: {value: "{Draw.files.1.file_id}"}}`))
		run := w.run("draw", "a mill")
		inState(t, run, executorv1.Run_SUCCEEDED)
		image := w.rest(http.MethodGet, "/v1/files/"+fromJSON[string](t, run.GetOutputJson()), "")
		image.expect(t, http.StatusOK, "PNG")
		same(t, "type", image.header.Get("Content-Type"), "image/png")
	})
}

func TestACommandWritesItsUsageBeforeItEnds(t *testing.T) {
	t.Parallel()
	prices := writeFile(t, "prices.yaml", "openai/scripted: {input: 1000, output: 1000}")
	sh := localShell(t, append(scripted.New(t).Env(), "HEADRACE_MODEL_PRICES="+prices)...)
	sh.headrace("run", writeFile(t, "ask.yaml", chain("ask", `{name: Ask, model: {}}`)), "hi").expect(t, 0, "HI")
	sh.headrace("models", "usage", "--by", "flow", "--since", "2000-01-01").expect(t, 0, "ask", "$0.010000")
	sh.headrace("models", "usage", "--model-prices", writeFile(t, "bad.yaml", "a/b: {inptu: 1}")).expect(t, 2, "--model-prices", "inptu")
}
