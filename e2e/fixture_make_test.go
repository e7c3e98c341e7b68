package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv"
)

var newFixture = flag.String("fixture", "", "write what this version stores to "+fixtures+"/NAME")

// fixtureMaker fills a deployment, and notes what must hold of it later.
type fixtureMaker struct {
	*workspace
	manifest
	// reads are sent last of all, and their answers kept.
	reads []exchange
}

// Without -fixture it writes to a temporary folder, so that the maker still works when a release next needs it.
func TestMakeFixture(t *testing.T) {
	t.Parallel()
	dir, err := filepath.Abs(filepath.Join(fixtures, *newFixture))
	check(t, err)
	if *newFixture == "" {
		dir = filepath.Join(t.TempDir(), "trial")
	} else if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, and a fixture is never replaced; choose a new name", dir)
	}
	data, draft := t.TempDir(), t.TempDir()
	s := siteOn(t, data)
	const runningLimit = "--workspace-max-running-runs=2" // The workspace gets the same limit, but that takes a moment to apply.
	m := &fixtureMaker{workspace: serveFixture(t, s, fixtureScript(), "--egress-allow=127.0.0.1", runningLimit), manifest: manifest{Keys: map[string]string{}}}
	m.addAccounts()
	m.addDefinitions()
	m.addFinishedRuns()
	m.addApprovals()
	due := time.Now().Add(fixtureTimer)
	m.addTimers()
	m.addRunsUnderWay()
	for _, read := range m.reads {
		got := read.send(m.withKey(m.Keys[read.Key]))
		got.expect(t, http.StatusOK)
		read.Answer = answerOf(t, got)
		m.Reads = append(m.Reads, read)
	}
	m.platform.Stop()
	if m.Made = time.Now().UTC().Truncate(time.Second); *newFixture != "" && m.Made.After(due) {
		t.Fatal("a timer ended before the server was killed; try again on a quieter machine")
	}

	packFolder(t, data, filepath.Join(draft, folderFile))
	s.headrace("backup", filepath.Join(draft, archiveFile)).expect(t, 0)
	text, err := json.MarshalIndent(m.manifest, "", " ")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(draft, manifestFile), append(text, '\n'), 0o600))
	if !t.Failed() {
		check(t, os.CopyFS(dir, os.DirFS(draft)))
	}
}

// packFolder zips a data folder as the kill left it, with SQLite's log, and refuses one that tells of this machine.
func packFolder(t *testing.T, data, to string) {
	folder := os.DirFS(data)
	check(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		for _, path := range []string{data, suite.dir, testenv.Root()} {
			if bytes.Contains(content, []byte(path)) {
				t.Errorf("%s holds the path %s", name, path)
			}
		}
		return err
	}))
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	check(t, writer.AddFS(folder))
	check(t, writer.Close())
	check(t, os.WriteFile(to, packed.Bytes(), 0o600))
}

// post makes a call now.
func (m *fixtureMaker) post(path, body string) map[string]any {
	m.t.Helper()
	return fromJSON[map[string]any](m.t, m.withKey(m.Keys[keeper]).rest(http.MethodPost, path, body).expect(m.t, http.StatusOK))
}

// keep notes paths whose answers must stay as they are.
func (m *fixtureMaker) keep(key string, paths ...string) {
	for _, path := range paths {
		m.reads = append(m.reads, exchange{Key: key, Call: "GET " + path})
	}
}

// later notes a call to make once the runs have ended, and part of its answer.
func (m *fixtureMaker) later(call, body, answer string) {
	m.Then = append(m.Then, exchange{Key: keeper, Call: call, Body: body, Answer: abridged(fromJSON[any](m.t, answer))})
}

// calls notes calls that the model must get later, each as words with | between them.
func (m *fixtureMaker) calls(each ...string) {
	for _, words := range each {
		m.ModelCalls = append(m.ModelCalls, strings.Split(words, "|"))
	}
}
