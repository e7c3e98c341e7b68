package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const reviewFlow = `name: review
nodes:
  - {name: Start, start: {}}
  - {name: Greet, reply: {text: "One moment"}}
  - {name: Pause, wait: {duration: 1ms}}
  - {name: Check, approval: {message: "Send {input}?"}}
  - {name: Word, transform: {template: "{{ input }} ({{ Check_note }})"}}
  - {name: Done, output: {}}
`

type shownRun struct {
	ID, State string
	Approvals []struct{ ID string }
	Steps     []struct{ ID string }
}

func (r result) decode(t *testing.T) (run shownRun) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &run); err != nil {
		t.Fatalf("%v in %s", err, r.stdout)
	}
	return run
}

func TestARunAcrossCommands(t *testing.T) {
	sh, file := newShell(t), writeFile(t, "review.yaml", reviewFlow)
	run := sh.run(exitWaiting, "run", file, "hi", "--json").decode(t)
	approval := run.Approvals[0].ID
	contains(t, sh.run(0, "approvals", "list").stdout, approval, "Send hi?")
	same(t, sh.run(0, "approvals", "approve", approval, "--note", "fine"), result{stdout: "hi (fine)\n"})
	sh.run(exitFailed, "approvals", "reject", approval)

	contains(t, sh.run(0, "runs", "list", "--state", "succeeded").stdout, run.ID)
	contains(t, sh.run(0, "runs", "get", run.ID).stdout, "Word  (transform)  succeeded", `input     "hi"`, `output    "hi (fine)"`)
	same(t, len(sh.run(0, "runs", "get", run.ID, "--json").decode(t).Steps), 6)
	same(t, sh.run(0, "runs", "watch", run.ID).stdout, "hi (fine)\n")

	changed := writeFile(t, "review.yaml", strings.Replace(reviewFlow, "{{ input }}", "{{ input | upper }}", 1))
	same(t, sh.run(0, "runs", "fork", run.ID, "Word", "--flow", changed).stdout, "HI (fine)\n")

	again := sh.run(exitWaiting, "runs", "fork", run.ID, "Check", "--json").decode(t)
	same(t, sh.run(0, "runs", "cancel", again.ID, "--json").decode(t).State, "CANCELLED")

	sh.terminal, sh.stdin = true, "n\nnot today\n"
	contains(t, sh.run(exitStopped, "run", file, "hi").stderr, "One moment", "✓ Pause", "Check: Send hi?", "REJECTED")
}

func TestAnObjectIsAnsweredOnce(t *testing.T) {
	file := writeFile(t, "f.yaml", `{name: f, nodes: [{name: S, start: {}}, {name: O, output: {}}]}`)
	same(t, newShell(t).run(0, "run", file, "--input-json", `{"b": 1, "a": 2}`), result{stdout: `{"a":2,"b":1}` + "\n"})
}

func TestRevisions(t *testing.T) {
	sh := newShell(t)
	first, second := writeFile(t, "a.yaml", reviewFlow), writeFile(t, "a.yaml", strings.Replace(reviewFlow, "Send", "Post", 1))
	same(t, sh.run(0, "apply", first, "--dry-run").stdout, "flow review@1 would be published\n")
	sh.run(exitInvalid, "run", "review")
	same(t, sh.run(0, "apply", first).stdout, "flow review@1 published\n")
	same(t, sh.run(0, "apply", first).stdout, "flow review@1 unchanged\n")
	sh.run(0, "flows", "alias", "review", "prod")
	sh.run(0, "apply", second)
	contains(t, sh.run(exitWaiting, "run", "review@prod", "hi").stderr, "Send hi?")
	contains(t, sh.run(0, "flows", "diff", "review", "prod").stdout, `+  - {name: Check, approval: {message: "Post`)
	for _, revisions := range [][]string{{"review@1", "review@2"}, {"review@prod"}, {"review@1", "review"}, {"review", "1", "review@2"}} {
		same(t, sh.run(0, append([]string{"flows", "diff"}, revisions...)...).stdout, sh.run(0, "flows", "diff", "review", "1", "2").stdout)
	}
	contains(t, sh.run(exitInvalid, "flows", "diff", "review@1", "other@2").stderr, "different definitions")
	contains(t, sh.run(exitInvalid, "flows", "diff", "review@1", "1", "2").stderr, "three revisions")
	contains(t, sh.run(0, "flows", "rollback", "review").stdout, "review@3")
	same(t, sh.run(0, "flows", "get", "review").stdout, reviewFlow)
	same(t, strings.Count(sh.run(0, "flows", "revisions", "review").stdout, "\nreview "), 3)
	same(t, sh.run(0, "flows", "graph", "review").stdout, sh.run(0, "flows", "graph", first).stdout)
	sh.run(exitFailed, "flows", "delete", "review", "--etag", "stale")
	sh.run(0, "flows", "delete", "review")
	same(t, sh.run(0, "flows", "list", "--json").stdout, `{"definitions":[]}`+"\n")
}

func TestEveryFaultIsListed(t *testing.T) {
	sh := newShell(t)
	good, bad := writeFile(t, "good.yaml", reviewFlow), writeFile(t, "bad.yaml", "name: bad\nnodes:\n  - {name: Start, stort: {}}\n")
	got := sh.run(exitInvalid, "validate", good, bad, "missing.yaml")
	contains(t, got.stderr, bad+":3:", "missing.yaml: no such file")
	same(t, got.stdout, good+" is valid.\n")
	contains(t, sh.run(exitInvalid, "validate", bad, "--json").stdout, `"line":3`)
	contains(t, sh.run(exitInvalid, "run", bad).stderr, bad+":3:")
}

func TestFiles(t *testing.T) {
	sh := newShell(t)
	content := strings.Repeat("\xff\x00\x1b\n", pieceBytes/2)
	path := writeFile(t, "data.bin", content)
	id := strings.TrimSpace(sh.run(0, "files", "upload", path).stdout)
	same(t, sh.run(0, "files", "download", id, "-").stdout == content, true)
	contains(t, sh.run(exitFailed, "files", "download", id, path).stderr, "exists")

	t.Chdir(t.TempDir())
	sh.run(0, "files", "download", id)
	saved, _ := os.ReadFile(filepath.Base(path))
	same(t, string(saved) == content, true)

	names := writeFile(t, "f.yaml", `{name: f, nodes: [{name: S, start: {}}, {name: T, transform: {value: "{run.files.0.name}"}}, {name: O, output: {}}]}`)
	same(t, sh.run(0, "run", names, "--file", path).stdout, "data.bin\n")
	contains(t, sh.run(exitInvalid, "files", "upload", path, "--max-file-bytes", "1KiB").stderr, "--max-file-bytes")
}

func TestKeys(t *testing.T) {
	sh := newShell(t)
	secret := sh.run(0, "keys", "create", "ci", "--role", "editor").stdout
	same(t, len(strings.Fields(secret)), 1)
	listed := sh.run(0, "keys", "list", "--json").stdout
	contains(t, listed, `"name":"ci"`, `"role":"editor"`)
	same(t, strings.Contains(listed, strings.TrimSpace(secret)), false)
	sh.run(0, "keys", "delete", "ci")
	sh.run(exitFailed, "keys", "delete", "ci")
	contains(t, sh.run(0, "workspaces", "create", "team", "--json").stdout, `"workspace":"team"`, `"secret"`)
}

func TestChatKeepsOneSessionAndAsksForApprovals(t *testing.T) {
	sh, file := newShell(t), writeFile(t, "echo.yaml", `name: echo
nodes:
  - {name: Start, start: {}}
  - {name: Check, approval: {message: "Keep {input}?"}}
  - {name: Keep, memory: {operation: append, text: "{input}"}}
  - {name: Read, memory: {}}
  - {name: Say, transform: {template: "{% for m in current_output %}<{{ m.text }}>{% endfor %}"}}
  - {name: Done, output: {}}
`)
	contains(t, sh.run(exitInvalid, "chat", "-").stderr, "standard input")
	sh.terminal, sh.stdin = true, "one\r\ny\n\n\nnever\nn\n\ntwo\\\nlines\ny\n\n/new\nthree\ny\n\n/exit\nunread\n"
	got := sh.run(0, "chat", file)
	same(t, got.stdout, "<one>\n<one><two\nlines>\n<three>\n")
	contains(t, got.stderr, "--session chat-", "Keep never?", "REJECTED")
}
