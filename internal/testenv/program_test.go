package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// verdict records how a helper would have ended a test.
type verdict struct {
	testing.TB

	first string
}

func (v *verdict) Skip(args ...any)  { v.record("skip", args) }
func (v *verdict) Fatal(args ...any) { v.record("fail", args) }

func (v *verdict) record(outcome string, args []any) {
	if v.first == "" {
		v.first = outcome + ": " + fmt.Sprint(args...)
	}
}

func TestProgram(t *testing.T) {
	for _, c := range []struct{ name, program, all, goOnly, want string }{
		{name: "installed", program: "sh"},
		{name: "missing", program: "absent", want: "skip: needs absent: run make test-all"},
		{name: "missing in a full run", program: "absent", all: "1", want: "fail: needs absent: run make test-all"},
		{name: "installed in a Go-only run", program: "sh", goOnly: "1", want: "skip: needs sh: run make test-all"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("HEADRACE_TEST_ALL", c.all)
			t.Setenv("HEADRACE_TEST_GO_ONLY", c.goOnly)
			v := &verdict{TB: t}
			Program(v, c.program)
			if v.first != c.want {
				t.Errorf("got %q, want %q", v.first, c.want)
			}
		})
	}
}

func TestRootHoldsTheSetupScript(t *testing.T) {
	t.Parallel()
	_, err := os.Stat(filepath.Join(Root(), "scripts", "setup-servers.sh"))
	require(t, err)
}

func TestPythonHasItsLibraries(t *testing.T) {
	t.Parallel()
	require(t, exec.CommandContext(t.Context(), Python(t), "-c", "import jinja2, yaml").Run())
}

func TestFailedStartShowsTheLog(t *testing.T) {
	t.Parallel()
	p := process{
		program: "/bin/sh",
		args:    []string{"-c", "echo no room for data; exit 1"},
		dir:     t.TempDir(),
		quit:    syscall.SIGKILL,
		ready:   answersOK("http://" + FreeAddr(t)),
	}
	if err := p.start(t.Context()); err == nil || !strings.Contains(err.Error(), "no room for data") {
		t.Errorf("got %v, want an error with the server's output", err)
	}
}
