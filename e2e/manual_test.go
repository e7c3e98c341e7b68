package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/manual"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// guides are the pages that must have something to run.
var guides = []string{"README.md", "docs/quickstart.md", "docs/documents.md", "docs/agents.md", "docs/extraction.md", "docs/api.md", "docs/operations.md"}

func isRun(b manual.Block) bool { return b.Language == "console" && !b.Has("skip") || b.Has("run") }

// TestTheManualRuns types each page's commands into a shell. CONTRIBUTING.md has the rules.
func TestTheManualRuns(t *testing.T) {
	t.Parallel()
	var followed []string
	for _, page := range manual.Pages(t) {
		if !slices.ContainsFunc(page.Blocks, isRun) {
			continue
		}
		followed = append(followed, page.Path)
		t.Run(filepath.Base(page.Path), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			if page.Path == "README.md" { // It is read in a clone or an unpacked archive.
				for _, folder := range []string{"docs", "examples"} {
					check(t, os.CopyFS(filepath.Join(r.folder, folder), os.DirFS(filepath.Join(testenv.Root(), folder))))
				}
			}
			for _, block := range page.Blocks {
				r.follow(block)
			}
		})
	}
	for _, guide := range guides {
		same(t, guide+" is run", slices.Contains(followed, guide), true)
	}
}

// reader is someone at a shell, with a new home folder.
type reader struct {
	t    *testing.T
	bash string
	// folder is the working folder, and state the file that carries exported variables from one command to the next.
	folder, state string
	env           []string
	// These have what stands in place of the page's addresses and placeholders.
	addresses *strings.Replacer
	actual    map[string]string
}

func newReader(t *testing.T) *reader {
	bash, curl := testenv.Program(t, "bash"), testenv.Program(t, "curl")
	program, err := binary()
	check(t, err)
	web, grpc := testenv.FreeAddr(t), testenv.FreeAddr(t)
	return &reader{
		t: t, bash: bash, folder: t.TempDir(), state: writeFile(t, "state", ""), actual: map[string]string{},
		addresses: strings.NewReplacer("127.0.0.1:8080", web, "localhost:8080", web, "127.0.0.1:9090", grpc, "localhost:9090", grpc),
		env: []string{
			"HOME=" + t.TempDir(), "HEADRACE_HTTP_ADDR=" + web, "HEADRACE_GRPC_ADDR=" + grpc,
			"HEADRACE_LOG_LEVEL=error", // A busy machine may cause warnings.
			"PATH=" + filepath.Dir(program) + ":" + filepath.Dir(curl) + ":" + os.Getenv("PATH"),
		},
	}
}

func (r *reader) follow(b manual.Block) {
	t := r.t
	if b.Marks["with"] == "stores" {
		testenv.Program(t, "openssl")
		r.export("HEADRACE_DATABASE_URL="+testenv.Postgres(t).NewDatabase(t), "HEADRACE_NATS_URL="+testenv.NATS(t).URL)
	}
	switch {
	case b.Has("file"):
		check(t, os.WriteFile(filepath.Join(r.folder, b.Marks["file"]), []byte(b.Text), 0o600))
	case b.Language == "model":
		var script []scripted.Entry
		check(t, yaml.Unmarshal([]byte(b.Text), &script))
		model := scripted.New(t, script...)
		r.export(model.Env()...)
		t.Cleanup(func() { same(t, b.Place+": requests to the model", len(model.Requests()), len(script)) })
	case isRun(b):
		commands := b.Commands()
		for i, c := range commands {
			code := "0"
			if i == len(commands)-1 {
				code = cmp.Or(b.Marks["exit"], code)
			}
			if b.Language == "sh" {
				c.Output = "...\n"
			}
			r.enter(b.Place, c, code)
		}
	}
}

func (r *reader) export(variables ...string) {
	state, err := os.ReadFile(r.state)
	check(r.t, err)
	check(r.t, os.WriteFile(r.state, fmt.Appendf(state, "export '%s'\n", strings.Join(variables, "' '")), 0o600))
}

var placeholder = regexp.MustCompile(`\b((?:RUN|APPROVAL)_ID|(?:ADMIN|CALLER|APPROVER)_KEY)\b`)

func (r *reader) enter(place string, c manual.Command, wantCode string) {
	line := strings.Replace(r.addresses.Replace(c.Line), "go run ./cmd/headrace", "headrace", 1)
	line = placeholder.ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(r.actual[name], name) })
	var printed, code string
	switch {
	case strings.HasPrefix(line, "go install"), strings.HasPrefix(line, "make "): // These tests are built that way.
		return
	case strings.HasPrefix(line, "headrace serve"):
		printed, code = r.serve(line), "0"
	default:
		cmd := r.command(line + "\ncode=$?; export -p >\"$0\"; exit $code")
		out, _ := cmd.CombinedOutput()
		printed, code = string(out), fmt.Sprint(cmd.ProcessState.ExitCode())
	}
	shown := shownAs(r.addresses.Replace(c.Output))
	match := shown.FindStringSubmatch(tidy(printed))
	if match == nil || code != wantCode {
		r.t.Fatalf("%s: %s\nexited with %s and printed:\n%s\nThe page has %s and:\n%s", place, line, code, printed, wantCode, c.Output)
	}
	for i, name := range shown.SubexpNames()[1:] {
		r.actual[name] = match[i+1]
	}
}

func (r *reader) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(testContext(r.t), r.bash, "-o", "pipefail", "-c", `. "$0"; cd "$PWD"; `+script, r.state)
	cmd.Dir, cmd.Env = r.folder, r.env
	return cmd
}

// serve leaves a server running, as in another terminal, and returns what it prints once it is ready.
func (r *reader) serve(line string) string {
	var log strings.Builder
	cmd := r.command("exec " + line)
	stdout, err := cmd.StdoutPipe()
	check(r.t, err)
	cmd.Stderr = &log
	check(r.t, cmd.Start())
	r.t.Cleanup(func() {
		if _ = cmd.Wait(); r.t.Failed() { // The end of the test's context has killed it.
			r.t.Logf("%s logged:\n%s", line, &log)
		}
	})
	announcement := make([]byte, 4096) // It comes in one write.
	n, _ := stdout.Read(announcement)
	return string(announcement[:n])
}

// tidy drops the spaces at the ends of lines, and blank lines at the end.
func tidy(text string) string {
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(strings.TrimRight(text, " \n"), "") + "\n"
}

// shownAs matches what a page shows as a command's output.
func shownAs(output string) *regexp.Regexp {
	pattern := regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).ReplaceAllLiteralString(regexp.QuoteMeta(tidy(output)), `(?:.*\n)*?`)
	pattern = strings.ReplaceAll(pattern, `\.\.\.`, `.*?`)
	return regexp.MustCompile(`^` + placeholder.ReplaceAllString(pattern, `(?P<$1>[\w-]+)`) + `$`)
}
