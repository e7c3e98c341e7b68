package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

var (
	fuzzExamples = flag.Int("fuzz-examples", 20, "how many requests Schemathesis draws for each operation")
	fuzzSeed     = flag.Int("fuzz-seed", 1, "the seed that it draws them with")
	fuzzPhases   = flag.String("fuzz-phases", "fuzzing", "its phases, such as coverage,fuzzing")
)

// The server keeps its default egress guard. Its one model is the operator's own, and is this test's.
func TestSchemathesisFindsNoServerError(t *testing.T) {
	program := testenv.Schemathesis(t)
	eachShape(t, func(t *testing.T, s shape) {
		env := []string{"OPENAI_API_KEY=" + scripted.APIKey, "OPENAI_BASE_URL=" + everyModel(t)}
		p := s.ownWith(t, deploy.Config{Flags: []string{"--model=openai/" + scripted.Model}, Env: env})
		w, dir := p.defaultWorkspace(t), t.TempDir()
		known := filepath.Join(dir, "known.json")
		check(t, os.WriteFile(known, []byte(toJSON(t, w.furnish())), 0o600))

		address := "http://" + w.replica.Gateway.HTTPAddr
		cmd := exec.CommandContext(t.Context(), program, "run", address+"/openapi.json", "--url", address, "--header", "Authorization: Bearer "+w.key,
			"--checks", "not_a_server_error", "--phases", *fuzzPhases, "--max-examples", strconv.Itoa(*fuzzExamples), "--seed", strconv.Itoa(*fuzzSeed),
			"--workers", "1", "--max-redirects", "0", "--request-timeout", "60", "--no-shrink", "--continue-on-failure", "--no-color",
			"--generation-database", "none", "--generation-with-security-parameters", "false", "--suppress-health-check", "all")
		cmd.Dir, cmd.Env = dir, []string{
			"HOME=" + dir, "KNOWN=" + known, "PYTHONDONTWRITEBYTECODE=1", "SCHEMATHESIS_HOOKS=" + filepath.Join(testenv.Root(), "e2e/testdata/fuzz_hooks.py"),
		}
		out, err := cmd.CombinedOutput()
		if t.Logf("%s", out); err != nil {
			t.Errorf("Schemathesis: %v", err)
		}
		// A fault in a stream or a run has no status line to show in.
		for _, process := range p.Processes {
			log, err := os.ReadFile(process.LogPath())
			check(t, err)
			for _, line := range regexp.MustCompile(`(?m)^.*(call failed|panic).*$`).FindAll(log, 20) {
				t.Errorf("%s logged %.600s", process.Name, line)
			}
		}
		answered, err := os.ReadFile(filepath.Join(dir, "answered"))
		check(t, err)
		mentions(t, string(answered), "POST /v1/flows/{flow}/runs\n", "GET /v1/runs/{id}/steps\n", "GET /v1/knowledgeBases/{name}\n", "GET /v1/files/{id}\n")
		w.ctx = testContext(t)
		w.rest(http.MethodGet, "/v1/flows", "").expect(t, http.StatusOK)
	})
}

// everyModel returns the base URL of a server that answers chats and embeddings, and the other calls for one text.
func everyModel(t *testing.T) string {
	// Any caller takes this text, and a judge of grounding takes no other.
	script := slices.Repeat(answers(`{"grounding": 0.9, "relevance": 0.9}`), 100_000)
	chats, others := scripted.New(t, script...).URL, otherModels(t)
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		vectors := make([]string, len(asked.Input))
		for i := range vectors {
			vectors[i] = fmt.Sprintf(`{"index": %d, "embedding": [1, 0]}`, i)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"data": [%s], "usage": {"prompt_tokens": 1}}`, strings.Join(vectors, ","))
	})
	mux.Handle("/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		address := others
		if strings.HasSuffix(r.In.URL.Path, "/chat/completions") {
			address = chats
		}
		to, _ := url.Parse(address) // It is a listener's own.
		r.SetURL(to)
	}})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// furnish makes things of every kind, and returns their names by kind.
func (w *workspace) furnish() map[string][]string {
	known := map[string][]string{
		"flow": {"echo", "echo@1", "shout", "gated", "order"}, "guardrail": {"birds"}, "base": {"manual"}, "document": {"first"},
		"model": {"openai/" + scripted.Model}, "session": {"talk"}, "key": {"spare"}, "workspace": {"spare"},
	}
	post := func(path, body string) map[string]any {
		return fromJSON[map[string]any](w.t, w.rest(http.MethodPost, path, body).expect(w.t, http.StatusOK))
	}
	w.publishCallable()
	w.publish(chain("echo") + "description: A second revision.\n")
	w.publish(`{kind: trigger, name: yearly, flow: echo, cron: "0 0 1 1 *"}`)
	post("/v1/keys", `{"name": "spare", "role": "viewer"}`)
	post("/v1/workspaces", `{"name": "spare"}`)
	post("/v1/flows/notes/runs", `{"input": "x", "session_id": "talk", "wait": true}`)
	post("/v1/knowledgeBases/manual:ingest", `{"documents": [{"id": "first", "text": "Some text."}], "embedding_model": "openai/m"}`)
	for i := range 4 {
		known["run"] = append(known["run"], w.run("shout", "x").GetId())
		known["approval"] = append(known["approval"], pending(w.t, w.run("gated", "x"), 1)[0].GetId())
		known["file"] = append(known["file"], w.upload(fmt.Sprintf("%d.txt", i), []byte("text")).GetId())
	}
	session := post("/v1/sandbox/sessions", `{}`)["session_id"].(string)
	known["sandbox"], known["task"] = []string{session}, []string{post("/v1/sandbox/sessions/"+session+"/tasks", `{"command": "true"}`)["task_id"].(string)}
	return known
}
