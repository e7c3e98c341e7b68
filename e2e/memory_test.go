package e2e

import (
	"fmt"
	"net/http"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/agentcore"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// say starts a run in a session, and returns its id.
func (w *workspace) say(flow, session, text string) string {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Flow: flow, SessionId: session, InputJson: toJSON(w.t, text)}).GetId()
}

// conversation returns the texts that the scripted model got in request n.
func (w *workspace) conversation(n int) (texts []string) {
	for _, m := range fromJSON[struct{ Messages []struct{ Content string } }](w.t, string(w.awaitModel(n).Body)).Messages {
		texts = append(texts, m.Content)
	}
	return texts
}

func TestTwoRunsAtOnceKeepTheirTurnsWhole(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("talk", `{name: A, agent: {memory: {}}}`))
		release := w.server.Hold(0)
		slow := w.say("talk", "s", "slow")
		w.awaitModel(0)
		succeeded(t, w.ended(w.via(1).say("talk", "s", "quick")), "QUICK")
		release()
		succeeded(t, w.ended(slow), "SLOW")
		for _, session := range []string{"s", "other", "", ""} {
			w.ended(w.say("talk", session, "next"))
		}
		same(t, "the session", w.conversation(2), []string{"quick", "QUICK", "slow", "SLOW", "next"})
		same(t, "another session", w.conversation(3), []string{"next"})
		same(t, "no session", w.conversation(5), []string{"next"})
	})
}

func TestAKillAfterTheSaveDoesNotSaveAgain(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p, fake, saved := s.own(t, withShortLease), agentcore.NewMemory(t), make(chan struct{}, 2)
		fake.Created = func(r *http.Request) {
			if fake.Events() == 1 {
				saved <- struct{}{}
				<-r.Context().Done()
			}
		}
		w := p.workspace(t)
		w.publishWithSecret(fmt.Sprintf("{kind: connection, name: aws, type: aws, region: %s, base_url: %q, secret_env: SECRET}", agentcore.Region, fake.URL), agentcore.Secret)
		w.publish(chain("talk", fmt.Sprintf(`{name: A, agent: {memory: {store: agentcore, connection: aws, memory_id: %s, memory_strategy_id: %s}}}`, agentcore.MemoryID, agentcore.StrategyID)))
		id := w.say("talk", "s", "one")
		eventually(w.ctx, t, "the turn is saved", func() bool { return len(saved) > 0 })
		p.crash(t)
		succeeded(t, w.ended(id), "ONE")
		succeeded(t, w.ended(w.say("talk", "s", "two")), "TWO")
		same(t, "events", fake.Events(), 2)
		same(t, "the history", w.conversation(1)[1:], []string{"one", "ONE", "two"})
		mentions(t, w.conversation(1)[0], "earlier conversations", `"one"`)
	})
}

func TestANameSharesAMemoryButNotWithAToolAgent(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("talk", `{name: A, agent: {memory: {name: m}, tools: [{name: helper, agent: {memory: {name: m}}}]}}`) +
			"---\n" + chain("note", `{name: M, memory: {operation: append, name: m, messages: [{role: user, text: "{input}"}, {role: assistant, text: Noted}]}}`) +
			"---\n" + chain("find", `{name: M, memory: {operation: search, name: m}}`) +
			"---\n" + chain("forget", `{name: M, memory: {operation: clear, name: m}}`, `{name: R, memory: {name: m}}`))
		succeeded(t, w.ended(w.say("note", "s", "I like tea")), "I like tea")
		succeeded(t, w.ended(w.say("talk", "s", "go")), "done")
		same(t, "the caller", w.conversation(0), []string{"I like tea", "Noted", "go"})
		same(t, "its tool", w.conversation(1), []string{"help"})
		sameJSON(t, "found", w.ended(w.say("find", "s", "TEA?")).GetOutputJson(), `[{"role": "user", "text": "I like tea"}]`)
		sameJSON(t, "cleared", w.ended(w.say("forget", "s", "")).GetOutputJson(), `[]`)
	}, scripted.Entry{Tools: []scripted.ToolCall{{Name: "helper", Arguments: `{"prompt": "help"}`}}}, scripted.Entry{Text: "helped"}, scripted.Entry{Text: "done"})
}

func TestAnAgentAndAMemoryNodeShareAUsersStore(t *testing.T) {
	testenv.Program(t, "postgres")
	server, err := postgres()
	check(t, err)
	addresses := map[string]string{"redis": testenv.Valkey(t, "open sesame"), "postgres": server.NewDatabase(t)}
	inBoth(t, func(t *testing.T, w *workspace) {
		for store, address := range addresses {
			w.publishWithSecret(fmt.Sprintf("{kind: connection, name: %s, type: %[1]s, base_url: %q, secret_env: SECRET}", store, address), "open sesame")
			settings := fmt.Sprintf("{store: %s, connection: %[1]s}", store)
			w.publish(chain(store, `{name: A, agent: {memory: `+settings+`}}`, `{name: M, memory: `+settings+`}`))
			sameJSON(t, store, w.ended(w.say(store, "s", "hi")).GetOutputJson(), `[{"role": "user", "text": "hi"}, {"role": "assistant", "text": "HI"}]`)
		}
	})
}
