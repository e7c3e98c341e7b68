package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/packages"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/runner"
)

const (
	installTime  = 10 * time.Minute
	installBytes = 2 << 30
)

// installed returns the folder that holds a set of dependencies, or "" for the empty set.
func (s *Server) installed(ctx context.Context, language string, set []string) (string, error) {
	set, err := packages.Plain(language == python, set)
	if err != nil || len(set) == 0 {
		return "", err
	}
	interpreter, err := s.interpreter(language)
	if err != nil {
		return "", err
	}
	cache, err := s.folder()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.cfg.DataDir, auth.From(ctx).Workspace, interpreter, set))))
	// An install outlasts a caller who gives up, so that the next finds it done.
	result := s.installs.DoChan(dir, func() (any, error) {
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
		return dir, s.install(language, interpreter, set, dir)
	})
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case r := <-result:
		return dir, r.Err
	}
}

func (s *Server) install(language, interpreter string, set []string, dir string) error {
	s.installing <- struct{}{}
	defer func() { <-s.installing }()
	spec, err := s.spec(language, "")
	if err != nil {
		return err
	}
	env, handler := packages.Indexes(s.cfg.Getenv, func(ctx context.Context, network, address string) (net.Conn, error) {
		if !s.cfg.Network {
			return nil, errors.New("only the package indexes may be reached without --sandbox-network")
		}
		return s.deps.Dial(ctx, network, address)
	})
	maps.Copy(spec.Env, env)
	script := packages.NpmScript
	if language == python {
		script, spec.Env["PYTHON"] = packages.PipScript, interpreter
	}
	spec.Command = append([]string{"/bin/sh", "-c", "echo >&4; " + script, "sh"}, set...)
	spec.Limits = jail.Limits{CPU: installTime, MemoryBytes: installBytes, DiskBytes: installBytes, Processes: 256}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	box, err := s.launch(spec, handler, runner.Start)
	if err != nil {
		return err
	}
	defer box.Close()
	defer time.AfterFunc(installTime, func() { box.Kill("timeout") }).Stop()
	go box.Watch()
	stderr := runner.Capture(box, box.Stderr, 1<<20)
	if err := packages.Unpack(box.Stdout, draft, installBytes); err != nil {
		box.Kill(err.Error())
	}
	_, _ = io.Copy(io.Discard, box.Stdout)
	if box.ExitCode() != 0 || box.Cause() != "" {
		return fault.Refused("DEPENDENCY_FAILED", "the dependencies could not be installed: %s%s", fault.Clip(stderr(), 2000), box.Cause())
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
