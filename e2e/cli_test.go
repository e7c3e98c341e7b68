package e2e

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestTheCommandLine(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) { useCommandLine(t, w.shell(), w.server) })
	t.Run("no server", func(t *testing.T) {
		t.Parallel()
		server := scripted.New(t)
		useCommandLine(t, localShell(t, server.Env()...), server)
	})
}

// useCommandLine takes one flow through the commands and their exit codes.
func useCommandLine(t *testing.T, sh shell, server *scripted.Server) {
	file := writeFile(t, "review.yaml", chain("review", `{name: Draft, model: {}}`, `{name: Gate, approval: {message: "Send {Draft.response}?"}}`))
	sh.headrace("validate", file).expect(t, 0, "valid")
	sh.headrace("apply", file).expect(t, 0, "review@1", "published")
	sh.headrace("flows", "graph", "review").expect(t, 0, "flowchart", "Draft")
	waiting := func(input string) (run, approval string) {
		started := fromJSON[restRun](t, sh.headrace("run", "review", input, "--json").expect(t, 4))
		if len(started.Approvals) != 1 {
			t.Fatalf("got %v, want one approval", started)
		}
		return started.ID, started.Approvals[0].ID
	}

	run, approval := waiting("yes")
	sh.headrace("approvals", "list").expect(t, 0, approval, "Send YES?")
	same(t, "answer", sh.headrace("approvals", "approve", approval, "--wait").expect(t, 0), "YES\n")
	sh.headrace("approvals", "reject", approval).expect(t, 1, "approved")
	same(t, "answer", sh.headrace("runs", "watch", run).expect(t, 0), "YES\n")
	sh.headrace("runs", "get", run).expect(t, 0, "succeeded", "Draft", "Gate", "YES")
	sh.headrace("runs", "fork", run, "Gate").expect(t, 4, "Send YES?")
	same(t, "model calls", len(server.Requests()), 1)

	_, approval = waiting("no")
	sh.headrace("approvals", "reject", approval, "--wait", "--note", "too blunt").expect(t, 3, "too blunt")

	run, _ = waiting("never mind")
	sh.headrace("runs", "cancel", run).expect(t, 0, "cancelled")
	sh.headrace("runs", "list").expect(t, 0, run, "cancelled", "stopped", "succeeded")

	sh.headrace("run", writeFile(t, "divide.yaml", chain("divide", `{name: Divide, calculator: {}}`)), "1 / 0").expect(t, 1, "Divide")
	sh.headrace("run", "absent", "x").expect(t, 2, "absent")
}

func TestACommandPrintsAnAnswerOfAnyType(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("echo"))
		for _, answer := range []string{`{"b": 1, "a": {"z": "é", "y": null}}`, `[{"b": 1, "a": 2}]`, `[]`, `1.50`, `false`} {
			sameJSON(t, "answer", w.shell().headrace("run", "echo", "--input-json", answer).expect(t, 0), answer)
		}
	})
}

func TestACommandWithoutAModelKeyNamesTheVariable(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "ask.yaml", chain("ask", `{name: Ask, model: {model: openai/gpt-4o-mini}}`))
	localShell(t).headrace("run", file, "hello").expect(t, 1, "OPENAI_API_KEY")
}

func TestCommandsShareADataFolder(t *testing.T) {
	t.Parallel()
	sh, file := localShell(t), writeFile(t, "memory.yaml", memoryFlow("memory"))
	check(t, errorOf(binary()))
	outcomes := make([]outcome, 4)
	atOnce(t, len(outcomes), func(i int) error {
		outcomes[i] = sh.headrace("run", file, "x", "--session", "s")
		return nil
	})
	for _, each := range outcomes {
		each.expect(t, 0)
	}
	sameJSON(t, "the session", sh.headrace("run", file, "y", "--session", "s").expect(t, 0), `["x", "x", "x", "x", "y"]`)
}
