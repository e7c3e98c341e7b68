package e2e

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

// watch yields a run's events after the one with that id. Leaving the loop disconnects.
func (w *workspace) watch(id, after string) iter.Seq[*executorv1.Event] {
	return func(yield func(*executorv1.Event) bool) {
		ctx, disconnect := context.WithCancel(w.ctx)
		defer disconnect()
		stream, err := w.Runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id, After: after})
		check(w.t, err)
		for {
			event, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return
			}
			check(w.t, err)
			if event.GetEvent() != nil && !yield(event) {
				return
			}
		}
	}
}

// ended returns a run when it has ended, however often it waits.
func (w *workspace) ended(id string) (last *executorv1.Run) {
	for event := range w.watch(id, "") {
		last = event.GetRun()
	}
	return last
}

// reply is a whole HTTP response.
type reply struct {
	status int
	header http.Header
	body   string
}

// restRun is a Run as REST and --json give it.
type restRun struct {
	ID, State string
	Output    any
	Approvals []struct{ ID, Message string }
}

// rest calls the gateway. headers alternates names and values.
func (w *workspace) rest(method, path, body string, headers ...string) reply {
	w.t.Helper()
	if w.key != "" {
		headers = append(headers, "Authorization", "Bearer "+w.key)
	}
	return fetch(w.ctx, w.t, method, "http://"+w.replica.Gateway.HTTPAddr+path, body, headers...)
}

func fetch(ctx context.Context, t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	check(t, err)
	req.Close = true
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	return reply{resp.StatusCode, resp.Header, string(text)}
}

// expect returns the body of a reply that must have this status and mention the words.
func (r reply) expect(t *testing.T, status int, words ...string) string {
	t.Helper()
	if r.status != status {
		t.Fatalf("got status %d, want %d: %.600s", r.status, status, r.body)
	}
	mentions(t, r.body, words...)
	return r.body
}

// shell runs programs in the repository's root, with no variables but its own.
type shell struct {
	t   *testing.T
	env []string
}

type outcome struct {
	code           int
	stdout, stderr string
}

// localShell runs commands without a server, on a new data folder.
func localShell(t *testing.T, env ...string) shell {
	return shell{t, append([]string{"HOME=" + t.TempDir()}, env...)}
}

// shell runs commands against the workspace.
func (w *workspace) shell() shell {
	return localShell(w.t, "HEADRACE_SERVER="+w.replica.Gateway.GRPCAddr, "HEADRACE_API_KEY="+w.key)
}

func (s shell) headrace(args ...string) outcome {
	s.t.Helper()
	program, err := binary()
	check(s.t, err)
	return s.exec(program, args...)
}

func (s shell) exec(program string, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(testContext(s.t), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Root(), s.env, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect returns the standard output of a command that must exit with this code and print the words somewhere.
func (o outcome) expect(t *testing.T, code int, words ...string) string {
	t.Helper()
	if o.code != code {
		t.Fatalf("got exit code %d, want %d\n%.1000s\n%.1000s", o.code, code, o.stdout, o.stderr)
	}
	mentions(t, o.stdout+o.stderr, words...)
	return o.stdout
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
