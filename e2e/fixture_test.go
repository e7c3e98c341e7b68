package e2e

import (
	"archive/zip"
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// Each folder under testdata/stored holds what one release had on disk when it was killed. None is ever changed.
func TestStoredDataOfEveryReleaseIsReadAndResumed(t *testing.T) {
	t.Parallel()
	manifests, err := filepath.Glob(filepath.Join(fixtures, "*", manifestFile))
	if err != nil || len(manifests) == 0 {
		t.Fatalf("no fixture in %s (%v)", fixtures, err)
	}
	for _, path := range manifests {
		dir, err := filepath.Abs(filepath.Dir(path))
		check(t, err)
		for name, open := range map[string]func(*testing.T, string) site{
			"folder": fixtureFolder,
			"archive in sqlite": func(t *testing.T, dir string) site {
				return restored(t, dir, "sqlite", filepath.Join(dir, archiveFile))
			},
			"archive in postgres": func(t *testing.T, dir string) site {
				return restored(t, dir, "postgres", filepath.Join(dir, archiveFile))
			},
			"folder moved to postgres": func(t *testing.T, dir string) site {
				archive := filepath.Join(t.TempDir(), archiveFile)
				fixtureFolder(t, dir).headrace("backup", archive).expect(t, 0)
				return restored(t, dir, "postgres", archive)
			},
		} {
			t.Run(filepath.Base(dir)+"/"+name, func(t *testing.T) {
				t.Parallel()
				text, err := os.ReadFile(path)
				check(t, err)
				m := fromJSON[manifest](t, string(text))
				if time.Now().Before(m.Made) {
					t.Fatalf("this machine's clock is before %s, when the fixture was made, so its timers and leases cannot end", m.Made)
				}
				m.holdsAt(t, open(t, dir))
			})
		}
	}
}

func unpackFolder(t *testing.T, dir string) string {
	packed, err := zip.OpenReader(filepath.Join(dir, folderFile))
	check(t, err)
	defer packed.Close()
	data := t.TempDir()
	check(t, os.CopyFS(data, packed))
	return data
}

func fixtureFolder(t *testing.T, dir string) site { return siteOn(t, unpackFolder(t, dir)) }

func restored(t *testing.T, dir, kind, archive string) site {
	key, err := os.ReadFile(filepath.Join(unpackFolder(t, dir), "encryption.key"))
	check(t, err)
	s := newSite(t, kind, strings.TrimSpace(string(key)))
	s.headrace("restore", archive).expect(t, 0, "Restored")
	return s
}

func (m *manifest) holdsAt(t *testing.T, s site) {
	// No private address is allowed, so an http node that ran again would fail, and reach no port that the fixture names.
	w := serveFixture(t, s, nil)
	for _, read := range m.Reads {
		m.exchange(w, read)
	}
	for _, run := range m.Runs {
		as := w.withKey(m.Keys[run.Key])
		for _, decision := range run.Decisions {
			m.exchange(w, decision)
		}
		as.ended(run.ID)
		if miss := firstLack(run.Name, run.Ends, answerOf(t, as.rest(http.MethodGet, "/v1/runs/"+run.ID, ""))); miss != "" {
			t.Error(miss)
		}
	}
	for _, next := range m.Then {
		m.exchange(w, next)
	}
	requests := w.server.Requests()
	for _, words := range m.ModelCalls {
		i := slices.IndexFunc(requests, func(req scripted.Request) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(string(req.Body), word) })
		})
		if i < 0 {
			t.Errorf("no call to the model has %q", words)
			continue
		}
		requests = slices.Delete(requests, i, i+1)
	}
	for _, req := range requests {
		t.Errorf("a call to the model was repeated, or is new: %.600s", req.Body)
	}
}

func (m *manifest) exchange(w *workspace, e exchange) {
	w.t.Helper()
	got := e.send(w.withKey(m.Keys[e.Key]))
	if got.status != cmp.Or(e.Status, http.StatusOK) {
		w.t.Errorf("%s: status %d: %.600s", e.Call, got.status, got.body)
	} else if miss := firstLack(e.Call, e.Answer, answerOf(w.t, got)); miss != "" {
		w.t.Error(miss)
	}
}
