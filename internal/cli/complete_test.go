package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompletionOffersLiveNames(t *testing.T) {
	sh := newShell(t)
	sh.run(0, "apply", writeFile(t, "review.yaml", reviewFlow))
	sh.run(0, "kb", "ingest", "notes", writeFile(t, "a.txt", "Bells ring."))
	run := sh.run(exitWaiting, "run", "review", "hi", "--json").decode(t)
	for line, want := range map[string]string{
		"run re": "review\n", "flows get ": "review\n", "runs list --flow ": "review\n", "kb search ": "notes\n",
		"runs get ": run.ID + "\treview, waiting", "test record ": run.ID, "approvals approve ": run.Approvals[0].ID + "\tCheck\n",
		"keys create k --role ap": "approver\n:", "runs list --state w": "waiting\n:", "init --template s": "support\n:", "run --log-level d": "debug\n:",
	} {
		contains(t, sh.run(0, append([]string{"__complete"}, strings.Split(line, " ")...)...).stdout, want)
	}
	for _, name := range []string{"bash", "zsh", "fish", "powershell"} {
		contains(t, sh.run(0, "completion", name).stdout, "__complete")
	}
}

func TestCompletionCreatesNothing(t *testing.T) {
	sh, home := newShell(t), t.TempDir()
	for _, dir := range []string{home, filepath.Join(home, "missing")} {
		sh.env["HEADRACE_DATA_DIR"] = dir
		same(t, sh.run(0, "__complete", "runs", "get", "").stdout, ":36\n")
	}
	left, _ := os.ReadDir(home)
	same(t, len(left), 0)
}
