// Package child does work in another process of this same program, which can be ended at any moment and whose memory is its own.
package child

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// envelope is followed by Size bytes, which gob would copy twice on each side.
type envelope[Job any] struct {
	Job  Job
	Size int
}

// Serve returns at once, unless this process was started under the name. It then answers jobs until its parent ends.
// Called from init, it makes a child of any program that links the package, tests included.
func Serve[Job, Reply any](name string, handle func(job Job, data *io.LimitedReader) Reply) {
	if len(os.Args) != 1 || os.Args[0] != name {
		return
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // Sent to the whole group, these ask the parent to finish its work.
	pipe, feed := io.Pipe()
	go func() { // Reading goes on during a job, since this is how the parent's death shows.
		_, _ = io.CopyBuffer(feed, struct{ io.Reader }{os.Stdin}, make([]byte, 64<<10))
		os.Exit(1)
	}()
	in := bufio.NewReader(pipe)
	jobs, replies := gob.NewDecoder(in), gob.NewEncoder(os.Stdout)
	for {
		var next envelope[Job]
		if jobs.Decode(&next) != nil {
			os.Exit(1)
		}
		data := &io.LimitedReader{R: in, N: int64(next.Size)}
		reply := handle(next.Job, data)
		if _, err := io.Copy(io.Discard, data); err != nil || replies.Encode(reply) != nil {
			os.Exit(1)
		}
	}
}

// Process takes one job at a time.
type Process[Job, Reply any] struct {
	cmd     *exec.Cmd
	in      io.Writer
	jobs    *gob.Encoder
	replies *gob.Decoder
	stop    chan struct{}
	ended   chan struct{}
}

// Start starts a child that gets nothing of this process's environment. The caller must stop it.
func Start[Job, Reply any](name string) (_ *Process[Job, Reply], err error) {
	program := "/proc/self/exe" // This stays the same program when an upgrade replaces the file.
	if runtime.GOOS != "linux" {
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	cmd := &exec.Cmd{Path: program, Args: []string{name}, Env: []string{"TZ=UTC"}, Dir: "/", SysProcAttr: attributes()}
	in, err := cmd.StdinPipe()
	out, failed := cmd.StdoutPipe()
	if err := errors.Join(err, failed); err != nil {
		return nil, err
	}
	p := &Process[Job, Reply]{cmd, in, gob.NewEncoder(in), gob.NewDecoder(out), make(chan struct{}), make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so that thread is held.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		err := cmd.Start()
		if started <- err; err == nil {
			<-p.stop
			_ = cmd.Wait() // It has been killed.
		}
	}()
	return p, <-started
}

// Do kills the child if ctx ends first. After an error it is of no more use.
func (p *Process[Job, Reply]) Do(ctx context.Context, job Job, data []byte) (reply Reply, err error) {
	spared := context.AfterFunc(ctx, p.kill)
	if err = p.jobs.Encode(envelope[Job]{job, len(data)}); err == nil && len(data) > 0 {
		_, err = p.in.Write(data)
	}
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	if !spared() {
		err = ctx.Err()
	}
	return reply, err
}

// Stop returns when the child has gone. It may be called once.
func (p *Process[Job, Reply]) Stop() {
	p.kill()
	close(p.stop)
	<-p.ended
}

func (p *Process[Job, Reply]) kill() { _ = p.cmd.Process.Kill() } // It fails only if the child has ended.
