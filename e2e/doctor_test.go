package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// doctor returns the state of each part, from a command that must exit with this code and print the words.
func (s shell) doctor(code int, words ...string) map[string]string {
	s.t.Helper()
	report := fromJSON[struct {
		OK     bool
		Checks []struct{ Name, State, Remedy string }
	}](s.t, s.headrace("doctor", "--json").expect(s.t, code, words...))
	same(s.t, "ok", report.OK, code == 0)
	states := map[string]string{}
	for _, c := range report.Checks {
		if states[c.Name] = c.State; c.State == "failed" && c.Remedy == "" {
			s.t.Errorf("%s has failed without a remedy", c.Name)
		}
	}
	return states
}

func TestDoctorOnAServer(t *testing.T) {
	testenv.Sandbox(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"object": "list", "data": [{"id": "small"}]}`)
		}))
		t.Cleanup(provider.Close)
		w.connectModel(provider.URL)
		states := w.shell().doctor(0)
		for _, part := range []string{"database", "sandbox", "python", "models"} {
			same(t, part, states[part], "ok")
		}
		same(t, "a provider that answers 404", w.platform.workspace(t).shell().doctor(1, "connections test openai")["models/openai"], "failed")
		w.withKey("wrong").shell().doctor(1, "HEADRACE_API_KEY")
	})
}

func TestDoctorWithoutAServer(t *testing.T) {
	t.Parallel()
	same(t, "a data folder that is a file", localShell(t, "HEADRACE_DATA_DIR="+writeFile(t, "file", "")).doctor(1, "--data-dir")["database"], "failed")
	testenv.Sandbox(t)
	localShell(t, testenv.SandboxEnv()...).headrace("doctor").expect(t, 0, "ok       sandbox", "missing  models", "To mend: set a provider's key")
}
