package testenv

import (
	"os"
	"syscall"
	"testing"
)

// Command is a program whose arguments and variables the test decides. It inherits no variable.
type Command struct {
	Program   string
	Args, Env []string
	// Dir is the working and home folder. It gets the log.
	Dir string
	// User is the user and group that it runs as, if the test runs as root.
	User uint32
}

// Run returns when the program has ended, with all that it printed.
func (c Command) Run(t testing.TB) (string, error) {
	t.Helper()
	out, err := c.process().command(t.Context(), c.Program, c.Args...).CombinedOutput()
	return string(out), err
}

// Serve returns once a GET of readyURL succeeds. The program lasts until the test ends, and its log is shown if that fails.
func (c Command) Serve(t testing.TB, readyURL string) {
	t.Helper()
	p := c.process()
	p.ready = answersOK(readyURL)
	require(t, p.start(t.Context()))
	t.Cleanup(func() {
		p.stop()
		if log := p.logTail(); t.Failed() && len(log) > 0 {
			t.Logf("%s logged:\n%s", c.Dir, log)
		}
	})
}

func (c Command) process() *process {
	p := &process{program: c.Program, args: c.Args, env: c.Env, dir: c.Dir, quit: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		p.user = &syscall.Credential{Uid: c.User, Gid: c.User}
	}
	return p
}
