package deploy

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

const logTailBytes = 4096

// Process is one `headrace serve`. It keeps its addresses and its log across restarts.
// Its methods are not safe for concurrent use.
type Process struct {
	// Name is unique in the deployment, such as "executor-0".
	Name string
	// HTTPAddr and GRPCAddr are its public listeners, as HOST:PORT.
	HTTPAddr, GRPCAddr string
	// PprofAddr is its profiler's listener, or empty without [Config.Pprof].
	PprofAddr string
	// MetricsAddr is empty without [Config.Metrics].
	MetricsAddr string

	internalAddr string
	binary, dir  string
	args, env    []string
	user         *syscall.Credential

	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// Start returns when the process accepts calls. ctx bounds the wait, not the process's life.
// It does nothing if the process is running.
func (p *Process) Start(ctx context.Context) error {
	if p.running() {
		return nil
	}
	announced := make(chan struct{})
	if err := p.spawn(sync.OnceFunc(func() { close(announced) })); err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	select {
	case <-announced:
		return nil
	case <-p.exited:
		return fmt.Errorf("%s ended before it was ready (%s):\n%s", p.Name, p.cmd.ProcessState, p.LogTail())
	case <-ctx.Done():
		p.Kill()
		return fmt.Errorf("start %s: %w\n%s", p.Name, ctx.Err(), p.LogTail())
	}
}

// Kill ends the process as a crash would, and returns when it has gone. It does nothing if the process is not running.
func (p *Process) Kill() {
	if p.running() {
		_ = p.cmd.Process.Kill() // It fails only if the process has just ended.
		<-p.exited
	}
}

// Terminate sends SIGTERM, and returns at once.
func (p *Process) Terminate() error { return p.signal(syscall.SIGTERM) }

// Freeze stops the process, as a stalled machine would, until [Process.Thaw].
func (p *Process) Freeze() error { return p.signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() error { return p.signal(syscall.SIGCONT) }

// Wait returns when the process has ended: nil if its exit code was 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		if p.exitErr != nil {
			return fmt.Errorf("%s: %w\n%s", p.Name, p.exitErr, p.LogTail())
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for %s to end: %w", p.Name, ctx.Err())
	}
}

// PID returns the id that the process got when it last started.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// LogPath returns the file that holds the process's standard error.
func (p *Process) LogPath() string { return filepath.Join(p.dir, p.Name+".log") }

// LogTail returns the last few kilobytes of the log.
func (p *Process) LogTail() string {
	log, _ := os.ReadFile(p.LogPath())
	return string(log[max(0, len(log)-logTailBytes):])
}

func (p *Process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

func (p *Process) signal(signal syscall.Signal) error {
	if !p.running() {
		return fmt.Errorf("%s is not running (%w):\n%s", p.Name, p.exitErr, p.LogTail())
	}
	return p.cmd.Process.Signal(signal)
}

// spawn passes on no variable of this process, since those could hold settings and credentials for a real service.
func (p *Process) spawn(announced func()) error {
	log, err := os.OpenFile(p.LogPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(p.binary, p.args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, p.env, childAttributes()
	cmd.SysProcAttr.Credential = p.user
	cmd.Stdout, cmd.Stderr = onWrite(announced), log
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so that thread is held.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		if started <- err; err == nil {
			p.exitErr = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	return nil
}

// onWrite stands for a server's standard output, on which it says only that it is ready.
type onWrite func()

func (notify onWrite) Write(data []byte) (int, error) {
	notify()
	return len(data), nil
}
