package e2e

import (
	"bytes"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// site is the stores of a deployment, as the variables that name them. It starts empty.
type site struct {
	t           *testing.T
	databaseURL string
	env         []string
}

func newSite(t *testing.T, kind, key string) site {
	s := site{t: t, env: []string{"HEADRACE_DATA_DIR=" + t.TempDir(), "HEADRACE_ENCRYPTION_KEY=" + key, "AWS_EC2_METADATA_DISABLED=true"}}
	if kind != "sqlite" {
		cluster.require(t)
		server, err := postgres()
		check(t, err)
		s.databaseURL = server.NewDatabase(t)
		s.env = append(s.env, "HEADRACE_DATABASE_URL="+s.databaseURL)
	}
	if kind == "s3" {
		s3 := testenv.S3(t)
		s.env = append(s.env, "AWS_ACCESS_KEY_ID="+s3.AccessKey, "AWS_SECRET_ACCESS_KEY="+s3.SecretKey,
			"HEADRACE_BLOB_URL=s3://"+s3.Bucket+"/e2e?"+url.Values{"endpoint": {s3.Endpoint}, "region": {s3.Region}}.Encode())
	}
	return s
}

func (s site) headrace(args ...string) outcome { return localShell(s.t, s.env...).headrace(args...) }

func (s site) serve(flags ...string) *platform {
	return embedded.ownWith(s.t, deploy.Config{Flags: usualFlags(flags...), Env: s.env})
}

// lived is a workspace with some of everything.
type lived struct {
	*workspace
	viewerKey, file, large, finished string
	content                          []byte
	waiting                          *executorv1.Run
	// underWay is in a model call, which is never answered.
	underWay string
}

func live(t *testing.T, p *platform) *lived {
	l := &lived{workspace: p.workspace(t), content: randomBytes(6 << 20), large: strings.Repeat("x", 300<<10)}
	l.viewerKey, l.file = l.as("viewer").key, l.upload("data.bin", l.content).GetId()
	for _, revision := range []string{"one", "two"} {
		l.publish(chain("revised", `{name: T, transform: {value: `+revision+`}}`))
	}
	l.publish(noting + "---\n" + chain("echo") + "---\n" + chain("gated", `{name: Before, http: {url: "BASE/echo/before"}}`, `{name: Gate, approval: {}}`,
		`{name: After, http: {url: "BASE/echo/after"}}`, `{name: Show, transform: {value: "{input}"}}`) + "---\n" +
		chain("slow", `{name: First, http: {url: "BASE/echo/first"}}`, `{name: Second, model: {prompt: slow}}`))
	l.ended(l.say("note", "s", "one"))
	l.stock()
	l.finished, l.waiting = l.run("echo", l.large).GetId(), l.run("gated", l.large)
	l.shell().headrace("models", "usage", "--by=flow").expect(t, 0, "note")
	t.Cleanup(l.server.Hold(1))
	l.underWay = l.start("slow", "")
	l.awaitModel(1)
	return l
}

// goesOn checks that all of it is at another platform, and that no recorded step is taken again there.
func (l *lived) goesOn(p *platform) {
	t := l.t
	l.platform = p
	w := l.via(0)
	w.shell().headrace("models", "usage", "--by=flow").expect(t, 0, "note")
	inState(t, w.ended(l.underWay), executorv1.Run_SUCCEEDED)
	w.approve(pending(t, l.waiting, 1)[0].GetId())
	succeeded(t, w.ended(l.waiting.GetId()), l.large)
	same(t, "HTTP calls", len(w.server.Hits()), 3)
	succeeded(t, w.withKey(l.viewerKey).settled(l.finished), l.large)
	content, err := w.download(l.file)
	check(t, err)
	same(t, "the file", bytes.Equal(content, l.content), true)
	succeeded(t, w.run("revised@1", ""), "one")
	succeeded(t, w.run("revised", ""), "two")
	// The scripted model refuses a call without the connection's secret.
	succeeded(t, w.ended(w.say("note", "s", "two")), []string{"one", "two"})
	same(t, "the memory", w.conversation(3), []string{"one", "ONE", "two"})
	w.shell().headrace("kb", "search", "kb", "parts").expect(t, 0, "Malmö")
	w.shell().headrace("runs", "delete", l.finished).expect(t, 0)
}

func newKey() string { return hex.EncodeToString(randomBytes(32)) }

func TestADeploymentMovesWhileItRuns(t *testing.T) {
	t.Parallel()
	for _, move := range [][2]string{{"sqlite", "postgres"}, {"sqlite", "s3"}, {"s3", "sqlite"}} {
		t.Run(move[0]+" to "+move[1], func(t *testing.T) {
			t.Parallel()
			key, archive := newKey(), filepath.Join(t.TempDir(), "all.backup")
			from, to := newSite(t, move[0], key), newSite(t, move[1], key)
			old := from.serve("--lease=1h")
			l := live(t, old)
			from.headrace("backup", archive).expect(t, 0, "files and large values: ", "cannot be restored without the encryption key")
			from.headrace("restore", archive).expect(t, 1, "not empty")
			old.Stop()

			whole, err := os.ReadFile(archive)
			check(t, err)
			to.headrace("restore", archive, "--encryption-key", newKey()).expect(t, 1, "needs the encryption key", "not among those given")
			to.headrace("restore", writeFile(t, "cut.backup", string(whole[:len(whole)-100]))).expect(t, 1, "damaged or cut short")
			to.headrace("restore", archive).expect(t, 0, "Restored")
			l.goesOn(to.serve("--migrate=false"))
		})
	}
}

func TestPgDumpMovesADeployment(t *testing.T) {
	t.Parallel()
	key, dump := newKey(), filepath.Join(t.TempDir(), "headrace.dump")
	from, to := newSite(t, "postgres", key), newSite(t, "postgres", key)
	old := from.serve(withShortLease)
	l := live(t, old)
	localShell(t).exec(testenv.Program(t, "pg_dump"), "--format=custom", "--file", dump, from.databaseURL).expect(t, 0)
	old.Stop()
	localShell(t).exec(testenv.Program(t, "pg_restore"), "--single-transaction", "--no-owner", "--dbname", to.databaseURL, dump).expect(t, 0)
	l.goesOn(to.serve("--migrate=false"))
}

func TestADataFolderIsRestoredWithItsKeyFile(t *testing.T) {
	t.Parallel()
	sh, from, to, archive := localShell(t), t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "all.backup")
	sh.headrace("backup", archive, "--data-dir", from).expect(t, 2, "no database")
	sh.headrace("backup", archive, "--server", "127.0.0.1:1").expect(t, 2, "not through --server")
	sh.headrace("apply", "examples/hello.yaml", "--data-dir", from).expect(t, 0)
	piped := sh.headrace("backup", "-", "--data-dir", from).expect(t, 0, filepath.Join(from, "encryption.key"))
	check(t, os.WriteFile(archive, []byte(piped), 0o600))
	sh.headrace("backup", archive, "--data-dir", from).expect(t, 2, "exists already")
	sh.headrace("restore", archive, "--data-dir", to).expect(t, 2, "copy encryption.key")
	check(t, os.Rename(filepath.Join(from, "encryption.key"), filepath.Join(to, "encryption.key")))
	sh.headrace("restore", "README.md", "--data-dir", to).expect(t, 1, "not an archive")
	sh.headrace("restore", archive, "--data-dir", to, "--json").expect(t, 0, `"rows":`)
	sh.headrace("run", "hello", "Ada", "--data-dir", to).expect(t, 0, "Ada")
}

func TestServersThatDoNotMigrateWaitForTheCommand(t *testing.T) {
	t.Parallel()
	key := newKey()
	s, archive := newSite(t, "postgres", key), filepath.Join(t.TempDir(), "all.backup")
	s.headrace("serve", "--migrate=false", "--http-addr=127.0.0.1:0", "--grpc-addr=127.0.0.1:0").expect(t, 1, "run 'headrace migrate' first")
	for _, before := range []string{`"from":0`, `"from":1`} {
		localShell(t).headrace("migrate", "--database-url", s.databaseURL, "--json").expect(t, 0, before)
	}
	s.serve("--migrate=false").workspace(t).publish(chain("quick"))

	// A database that has only been migrated is still empty.
	s.headrace("backup", archive).expect(t, 0)
	next := newSite(t, "postgres", key)
	next.headrace("migrate").expect(t, 0)
	next.headrace("restore", archive).expect(t, 0)
}
