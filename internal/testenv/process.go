package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 15 * time.Second
	pollInterval = 20 * time.Millisecond
	logTailBytes = 4096
)

// process is a server that can be started and stopped any number of times.
type process struct {
	program string
	args    []string
	env     []string            // the whole environment, apart from HOME
	dir     string              // the working and home folder; it holds the log
	user    *syscall.Credential // nil for the current user
	quit    syscall.Signal      // ends the server and its children at once
	ready   func(context.Context) error

	running *os.Process
	exited  chan struct{}
	frozen  bool
}

// start returns when the server is ready. ctx bounds the wait, not the server's life.
func (p *process) start(ctx context.Context) error {
	err := p.spawn(ctx)
	if err == nil {
		err = p.awaitReady(ctx)
	}
	if err != nil {
		p.stop()
		return fmt.Errorf("start %s: %w\n%s", filepath.Base(p.program), err, p.logTail())
	}
	return nil
}

// stop returns when the server has exited. It does nothing if none is running.
func (p *process) stop() { p.stopBy(p.quit) }

func (p *process) stopBy(signal syscall.Signal) {
	if p.running == nil {
		return
	}
	if p.frozen {
		_ = Faults{p}.Thaw() // Or it would not hear the signal.
	}
	_ = p.running.Signal(signal)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = p.running.Kill()
		<-p.exited
	}
	p.running = nil
}

func (p *process) spawn(ctx context.Context) error {
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := p.command(context.WithoutCancel(ctx), p.program, p.args...)
	cmd.Stdout, cmd.Stderr = log, log
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux sends the parent-death signal when the starting thread ends,
		// so that thread is held for as long as the server lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	p.running, p.exited = cmd.Process, exited
	return nil
}

// command prepares a program to run as the server does. It inherits no
// variables, since those could hold settings and credentials for a real service.
func (p *process) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = p.dir
	cmd.Env = append([]string{"HOME=" + p.dir}, p.env...)
	cmd.SysProcAttr = childAttributes(p.user, p.quit)
	return cmd
}

func (p *process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := p.ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return errors.New("it exited before it was ready")
		case <-ctx.Done():
			return fmt.Errorf("%w; the last check said: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

func (p *process) logPath() string {
	return filepath.Join(p.dir, filepath.Base(p.program)+".log")
}

func (p *process) logTail() []byte {
	log, _ := os.ReadFile(p.logPath())
	return log[max(0, len(log)-logTailBytes):]
}

// answersOK returns a readiness check that passes when a GET of url succeeds.
func answersOK(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		return expectSuccess(req)
	}
}

func expectSuccess(req *http.Request) error {
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, logTailBytes))
		return fmt.Errorf("%s %s: %s: %s", req.Method, req.URL, resp.Status, body)
	}
	return nil
}

// makeDir creates dir if need be and returns its absolute path, free of links.
func makeDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
