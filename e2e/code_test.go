package e2e

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestCodeKeys(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		const keys = `{name: T, transform: {value: ["{C.output}", "{C.error}", "{error}", "{C.status}", "{C.exit_code}"]}}`
		w.publish(chain("loose", `{name: C, code: {source_from: input, fail_on_error: false}}`, keys))
		succeeded(t, w.run("loose", "```python\nimport sys\nprint('out')\nsys.exit('bad')\n```"), []any{"out\n", "bad\n", nil, "error", 1})
		succeeded(t, w.run("loose", "def main(): print('out')"), []any{"out\n", "", nil, "success", 0})
		inState(t, w.run("loose", "def main(): 1 / 0"), executorv1.Run_SUCCEEDED)
		failed(t, w.run("loose", " "), "INVALID_INPUT", "source_from")

		w.publish(chain("handled", `{name: C, code: {source_from: input}, on_error: skip}`, `{name: T, transform: {value: ["{C.error}", "{error}"]}}`))
		for source, cause := range map[string]string{"def main(): 1 / 0": "ZeroDivisionError", "def main(): return (": "SyntaxError", "import absent\ndef main(): pass": "absent"} {
			said := fromJSON[[]string](t, w.run("handled", source).GetOutputJson())
			mentions(t, said[0], "exit code 1", cause)
			same(t, "the nearest error", said[1], said[0])
		}

		w.publish(chain("node", `{name: C, code: {language: node.js, inputs: {n: "{input}"}, source: "async function main({n}) { return [n + 1] }"}}`))
		succeeded(t, w.run("node", 41), []int{42})
		w.publish(chain("digits", `{name: C, code: {inputs: {n: "{input}"}, source: "def main(n): return n"}}`))
		same(t, "digits", w.run("digits", 9007199254740993).GetOutputJson(), "9007199254740993")
	})
}

func TestAModelWritesOnlyTheSource(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("work", `{name: A, agent: {tools: [{code: {}}, {code_interpreter: {}}]}}`))
		succeeded(t, w.run("work", "go"), "done")
		results := w.toolResults(4)
		same(t, "the first result", results[0], "42\n")
		mentions(t, results[1], `"status":"error"`, "NameError")
		same(t, "the last result", results[3], "6\n")
		if offered := string(w.awaitModel(0).Body); strings.Contains(offered, "dependencies") || strings.Contains(offered, "network") {
			t.Errorf("the model is offered more than source: %s", offered)
		}
	}, calling("code", `{"source": "print(6 * 7)", "language": "javascript", "network": true, "dependencies": ["not a package"]}`),
		calling("code", `{"source": "print(x)"}`), calling("code_interpreter", `{"source": "x = 5"}`),
		calling("code_interpreter", `{"source": "print(x + 1)"}`), scripted.Entry{Text: "done"})
}

func TestPandasReadsAFileAndReturnsOne(t *testing.T) {
	t.Parallel()
	testenv.Sandbox(t)
	var indexes []string
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CERT", "SSL_CERT_FILE"} {
		indexes = append(indexes, name+"="+os.Getenv(name))
	}
	w := embedded.ownWith(t, deploy.Config{Flags: usualFlags(), Env: indexes}).workspace(t)
	w.publish(chain("totals", `name: C
    code:
      dependencies: pandas>=2,<4, six
      files: run.files
      source: |
        import pandas, six
        pandas.read_csv("sales.csv").groupby("item").sum().to_csv("totals.csv")`, `{name: T, transform: {value: ["{C.error}", "{C.files}"]}}`))
	sales := w.upload("sales.csv", []byte("item,sold\ntea,2\npot,1\ntea,3\n"))
	run := w.submit(&executorv1.StartRunRequest{Flow: "totals", Files: []string{sales.GetId()}, Wait: true})
	inState(t, run, executorv1.Run_SUCCEEDED)
	files := fromJSON[[]map[string]any](t, toJSON(t, fromJSON[[]any](t, run.GetOutputJson())[1]))
	if len(files) != 1 || files[0]["name"] != "totals.csv" || files[0]["media_type"] != "text/csv" {
		t.Fatalf("got %s, want the one file totals.csv", run.GetOutputJson())
	}
	content, err := w.download(files[0]["file_id"].(string))
	check(t, err)
	same(t, "the file", string(content), "item,sold\npot,1\ntea,5\n")
}

func TestCodeOverREST(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		const request = `{"language": "node.js", "source": "function main({n}) { console.log('hi'); return {n: n * 2} }", "inputs": {"n": 21}}`
		w.rest(http.MethodPost, "/v1/sandbox:execute", request).expect(t, http.StatusOK, `"result":"hi\n"`, `"value":{"n":42}`, `"status":"success"`, `"exit_code":0`)
		w.rest(http.MethodPost, "/v1/sandbox:execute", `{"language": "cobol", "source": "x"}`).expect(t, http.StatusBadRequest, "language")
		w.as("viewer").rest(http.MethodPost, "/v1/sandbox:execute", request).expect(t, http.StatusForbidden)
	})
}

func TestCodeEndsAtItsLimits(t *testing.T) {
	testenv.Sandbox(t)
	eachShape(t, func(t *testing.T, s shape) {
		w := s.own(t, "--sandbox-timeout=4s", "--sandbox-memory=134217728", "--sandbox-output=65536", "--sandbox-processes=16").workspace(t)
		w.publish(chain("limits", `{name: C, code: {source_from: input}}`, `{name: T, transform: {value: "{C.status}"}}`))
		for status, source := range map[string]string{
			"timeout":       "import time; time.sleep(60)",
			"memory_limit":  "x = b'x' * (512 << 20)",
			"output_limit":  "for _ in range(1000): print('x' * 1000)",
			"process_limit": "import subprocess; x = [subprocess.Popen(['sleep', '9']) for _ in range(40)]",
		} {
			succeeded(t, w.run("limits", source), status)
		}
		failed(t, w.run("limits", "def main(): return b'x' * (512 << 20)"), "CODE_ERROR", "memory_limit", "--sandbox-memory")
		succeeded(t, w.run("limits", "pass"), "success")

		w.publish(chain("online", `{name: C, code: {source: pass, network: true}}`))
		failed(t, w.run("online", ""), "NETWORK_NOT_ALLOWED", "--sandbox-network")
	})
}

func TestWithoutIsolationNoCodeRuns(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.own(t, "--sandbox-bubblewrap="+t.TempDir()+"/absent").workspace(t)
		for _, kind := range []string{"code", "code_interpreter"} {
			w.publish(chain(kind, "{name: C, "+kind+": {source: print(1)}}"))
			failed(t, w.run(kind, ""), "SANDBOX_UNAVAILABLE", "bubblewrap")
		}
		same(t, "the sandbox", w.shell().doctor(1, "bubblewrap")["sandbox"], "failed")
	})
}

// TestCodeAsAnOrdinaryUser adds something only under root, where the other tests' servers are root too.
func TestCodeAsAnOrdinaryUser(t *testing.T) {
	testenv.Sandbox(t)
	cfg := deploy.Config{Flags: usualFlags()}
	if os.Geteuid() == 0 {
		cfg.User = &syscall.Credential{Uid: 64_000, Gid: 64_000}
		check(t, os.Chmod(suite.dir, 0o711))
	}
	eachShape(t, func(t *testing.T, s shape) {
		p := s.ownWith(t, cfg)
		for _, c := range readCases(t, codeCases) {
			t.Run(c.Name, func(t *testing.T) { c.play(t, p.workspace(t)) })
		}
	})
}
