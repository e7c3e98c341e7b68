package e2e

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func actingAs(identity, tool string) string {
	return chain("acts", fmt.Sprintf(`{name: A, agent: {identity: %s, tools: [{%s}]}}`, identity, tool))
}

// remakeKey deletes a key if there is one, and makes it again unless role is empty.
func (w *workspace) remakeKey(name, role string) {
	_, _ = w.Keys.DeleteKey(w.ctx, &registryv1.DeleteKeyRequest{Name: name}) // If it stays, making it fails.
	if role != "" {
		check(w.t, errorOf(w.Keys.CreateKey(w.ctx, &registryv1.CreateKeyRequest{Name: name, Role: role})))
	}
}

func TestAnIdentityNeverExceedsItsAuthor(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		editor := w.as("editor")
		w.as("approver")
		w.publish(actingAs("editor", "calculator: {}"))
		for text, word := range map[string]string{
			actingAs("admin", "calculator: {}"):                                              "exceeds",
			actingAs("approver", "calculator: {}"):                                           "exceeds",
			actingAs("nobody", "calculator: {}"):                                             "no key",
			actingAs("editor", "agent: {identity: admin}"):                                   "exceeds",
			chain("f", `{name: S, subflow: {flow: acts, overrides: {"A~identity": admin}}}`): "exceeds",
		} {
			refused(t, errorOf(editor.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(text)})), codes.InvalidArgument, word)
			refused(t, errorOf(editor.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Source: w.source(text)})), codes.InvalidArgument, word)
		}

		// What an admin may send is not thereby cached for an editor.
		inline := &executorv1.StartRunRequest{Source: w.source(actingAs("admin", "calculator: {}")), InputJson: `"x"`, Wait: true}
		succeeded(t, w.submit(inline), "X")
		refused(t, errorOf(editor.Runs.StartRun(w.ctx, inline)), codes.InvalidArgument, "exceeds")

		// Nor can an editor change the tool of an admin's agent, until an admin publishes that text too.
		const changed = "{kind: tool, name: sum, current_time: {}}"
		w.publish("{kind: tool, name: sum, calculator: {}}\n---\n" + actingAs("admin", "use: sum"))
		succeeded(t, editor.run("acts", "x"), "X")
		editor.publish(changed)
		refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "acts"})), codes.InvalidArgument, "exceeds", `tool "sum"`)
		w.publish(changed)
		succeeded(t, w.run("acts", "x"), "X")
	})
}

func TestAnIdentityIsCheckedAtEachCall(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		editor := w.as("editor")
		for role, word := range map[string]string{"": "no key", "admin": "exceeds"} {
			w.remakeKey("bot", "caller")
			editor.publish(actingAs("bot", "requires_approval: true, "+echoTool))
			run := w.run("acts", "x")
			w.remakeKey("bot", role)
			w.approve(pending(t, run, 1)[0].GetId())
			failed(t, w.ended(run.GetId()), "IDENTITY_DENIED", word)
			refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "acts"})), codes.InvalidArgument, word)
		}
		same(t, "hits", len(w.server.Hits()), 0)
	}, echoing("a"), echoing("a"))
}

func TestToolsActUnderTheIdentitysRoleAndBudget(t *testing.T) {
	ask, done := calling("ask", `{"prompt": "hi"}`), scripted.Entry{Text: "done"}
	inBoth(t, func(t *testing.T, w *workspace) {
		w.as("viewer")
		w.as("caller")
		w.shell().headrace("budgets", "set", "0.001", "caller").expect(t, 0)
		w.publish(chain("inner", `{name: Ask, model: {}}`))
		const costly = "name: ask, model: {model: openai/gpt-4o, max_tokens: 1000}"
		for i, c := range [][3]string{
			{"viewer", costly, "ROLE_DENIED"}, {"viewer", "name: ask, subflow: {flow: inner}", "ROLE_DENIED"}, {"viewer", "name: ask, agent: {identity: admin}", "ROLE_DENIED"},
			{"caller", costly, "BUDGET_EXCEEDED"},
		} {
			w.publish(actingAs(c[0], c[1]))
			succeeded(t, w.run("acts", "x"), "done")
			mentions(t, w.toolResults(2*i + 1)[0], c[2], c[0])
		}
		w.publish(actingAs("admin", costly))
		succeeded(t, w.run("acts", "x"), "done")
		same(t, "results", w.toolResults(10), []string{"allowed"})
	}, ask, done, ask, done, ask, done, ask, done, ask, scripted.Entry{Text: "allowed"}, done)
}
