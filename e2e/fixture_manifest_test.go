package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	fixtures     = "testdata/stored"
	manifestFile = "manifest.json"
	folderFile   = "data.zip"
	archiveFile  = "all.backup"
)

// manifest says what a fixture holds and must do, in terms of the REST API, so that one test serves every release's.
type manifest struct {
	Made time.Time `json:"made"`
	// Keys holds the secrets of API keys by name. They open nothing but the fixture.
	Keys map[string]string `json:"keys"`
	// Reads were answered by the release that made the fixture.
	Reads []exchange `json:"reads"`
	// Runs had not ended. Then follows once they all have.
	Runs []unfinished `json:"runs"`
	Then []exchange   `json:"then"`
	// ModelCalls has words of each call that all this makes. There must be no other.
	ModelCalls [][]string `json:"model_calls"`
}

type unfinished struct {
	Name      string     `json:"name"`
	Key       string     `json:"key"`
	ID        string     `json:"id"`
	Decisions []exchange `json:"decisions,omitempty"`
	Ends      any        `json:"ends"`
}

type exchange struct {
	Key string `json:"key,omitempty"`
	// Call is a method and a path.
	Call    string   `json:"call"`
	Headers []string `json:"headers,omitempty"`
	Body    string   `json:"body,omitempty"`
	// Status is 200 if absent.
	Status int `json:"status,omitempty"`
	Answer any `json:"answer"`
}

func (e exchange) send(w *workspace) reply {
	method, path, _ := strings.Cut(e.Call, " ")
	return w.rest(method, path, e.Body, e.Headers...)
}

// answerOf is a reply as a manifest has it: JSON, a list of events, or text.
func answerOf(t *testing.T, r reply) any {
	switch kind := r.header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "application/json"):
		return abridged(fromJSON[any](t, r.body))
	case strings.HasPrefix(kind, "text/event-stream"):
		var fields []any
		for line := range strings.Lines(r.body) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				fields = append(fields, abridged(fromJSON[any](t, data)))
			} else if strings.HasPrefix(line, "id:") {
				fields = append(fields, strings.TrimSpace(line))
			}
		}
		return fields
	default:
		return abridged(r.body)
	}
}

// abridged puts a digest in the place of each long text.
func abridged(v any) any {
	switch v := v.(type) {
	case string:
		if len(v) > 2000 {
			return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(v)))
		}
	case []any:
		for i := range v {
			v[i] = abridged(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = abridged(v[name])
		}
	}
	return v
}

// firstLack names a place at which got lacks what want has. An object may have gained fields.
func firstLack(at string, want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for name := range want {
				if miss := firstLack(at+" ."+name, want[name], got[name]); miss != "" {
					return miss
				}
			}
			return ""
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if miss := firstLack(fmt.Sprintf("%s[%d]", at, i), want[i], got[i]); miss != "" {
					return miss
				}
			}
			return ""
		}
	default:
		if want == got {
			return ""
		}
	}
	return fmt.Sprintf("%s: got %.600s, want %.600s", at, fmt.Sprint(got), fmt.Sprint(want))
}

// siteOn is a data folder with its own key file.
func siteOn(t *testing.T, dataDir string) site {
	s := newSite(t, "sqlite", "")
	s.env = append(s.env, "HEADRACE_DATA_DIR="+dataDir)
	return s
}

// serveFixture starts a server whose models come from the environment, so that nothing stored holds their addresses.
func serveFixture(t *testing.T, s site, script []scripted.Entry, flags ...string) *workspace {
	chat, embedder := scripted.New(t, script...), httptest.NewServer(http.HandlerFunc(embedLetters))
	t.Cleanup(embedder.Close)
	w := embedded.ownWith(t, deploy.Config{
		Flags: append(flags, "--model=openai/"+scripted.Model, "--audit-retention=0"),
		Env:   append(s.env, "OPENAI_BASE_URL="+chat.BaseURL, "OPENAI_API_KEY="+scripted.APIKey, "LOCAL_BASE_URL="+embedder.URL),
	}).defaultWorkspace(t)
	w.server = chat
	return w
}

// embedLetters counts the letters of each text. Stored vectors came from it, so it must never change.
func embedLetters(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var data []any
	for i, text := range asked.Input {
		var counts [26]int
		for letter := range counts {
			counts[letter] = strings.Count(strings.ToLower(text), string(rune('a'+letter)))
		}
		data = append(data, map[string]any{"index": i, "embedding": counts})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
