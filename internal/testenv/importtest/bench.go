// Package importtest runs imported flows on the embedded platform. One mock on loopback stands for every model and
// every address that they name.
package importtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cli"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/importer"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/searchfake"
)

// Key is the secret of every connection.
const Key = searchfake.Key

// Bench is a data folder and a mock.
type Bench struct {
	// URL is the mock's address. https://host/path becomes URL/host/path, and an address that a run works out becomes URL/any?url=ADDRESS.
	URL string
	// Answer gives the model's answer. If it is nil or returns "", the model makes one up that fits the request.
	Answer func(Chat) string
	// Web serves what is no model call. If it is nil, every address has the same small page or JSON object.
	Web http.HandlerFunc

	t     *testing.T
	dir   string
	allow []string

	mu    sync.Mutex
	chats []Chat
	hits  []Hit
}

// Hit is a request that was no model call.
type Hit struct {
	Method, Target, Body string
	Header               http.Header
}

// Run is how a run ended.
type Run struct {
	State   string
	Output  any
	Outputs map[string]any
	Error   struct{ Reason, Message, Node string }
}

// New starts a bench that lasts until the test ends.
func New(t *testing.T) *Bench {
	b := &Bench{t: t, dir: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(b.serve))
	t.Cleanup(server.Close)
	b.URL, b.allow = server.URL, []string{server.Listener.Addr().String()}
	return b
}

// Import imports an export, and fails the test if it is refused or a node's translation did not validate.
func Import(t *testing.T, export string) *registryv1.ImportFlowResponse {
	t.Helper()
	imported, err := importer.Import(&flowv1.Source{Text: export}, limits.Default())
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range imported.GetNodes() {
		for _, note := range n.GetNotes() {
			if strings.HasPrefix(note, importer.NotValid) {
				t.Errorf("%s: %s", n.GetId(), note)
			}
		}
	}
	return imported
}

// Run points a flow file at the mock and runs it. The arguments are those of headrace run after the file.
// A run that is refused has the state REFUSED.
func (b *Bench) Run(text string, args ...string) (run Run) {
	b.t.Helper()
	stdout, stderr, _ := b.Command(b.redirect(text), "run", append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &run); err != nil || run.State == "" {
		run.State, run.Error.Message = "REFUSED", strings.TrimSpace(stdout+stderr)
	}
	return run
}

// Command runs a headrace command on a flow file, as that is.
func (b *Bench) Command(text, command string, args ...string) (stdout, stderr string, code int) {
	env := map[string]string{
		"HEADRACE_DATA_DIR": filepath.Join(b.dir, "data"), "HEADRACE_EGRESS_ALLOW": strings.Join(b.allow, ","),
		"OPENAI_BASE_URL": b.URL + modelPath, "OPENAI_API_KEY": Key, "HEADRACE_MODEL": "openai/default",
	}
	for _, pair := range testenv.SandboxEnv() {
		name, v, _ := strings.Cut(pair, "=")
		env[name] = v
	}
	for _, name := range flow.SecretVariables(&flowv1.Source{Text: text}) {
		env[name] = Key
	}
	var out, errs strings.Builder
	code = cli.Run(b.t.Context(), cli.Process{
		Args:   append([]string{command, b.File("flow.yaml", text)}, args...),
		Getenv: func(name string) string { return env[name] },
		Stdin:  strings.NewReader(""), Stdout: &out, Stderr: &errs,
	})
	return out.String(), errs.String(), code
}

// File writes a file and returns its path.
func (b *Bench) File(name, text string) string {
	path := filepath.Join(b.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.t.Fatal(err)
	}
	return path
}

// Chats returns the model calls so far.
func (b *Bench) Chats() []Chat {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.chats)
}

// Hits returns the other requests so far.
func (b *Bench) Hits() []Hit {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.hits)
}
