// Package runner holds the programs that run inside a sandbox, and speaks to them. Nothing that they say is trusted.
package runner

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
)

var (
	//go:embed files.py
	filesPy string
	//go:embed run.py
	runPy string
	//go:embed session.py
	sessionPy string
	//go:embed bridge.py
	bridgePy string
	//go:embed run.js
	runJS string
)

// Python is the command that runs Python jobs.
func Python(python string) []string { return []string{python, "-uBc", filesPy + runPy} }

// Node is the command that runs JavaScript jobs.
func Node(node string) []string {
	return []string{node, "--no-warnings", "--v8-pool-size=1", "-e", runJS}
}

// Session is the command that keeps a session.
func Session(python string) []string { return []string{python, "-IBc", filesPy + sessionPy} }

// Bridged is command with a proxy on 127.0.0.1:3128 that leads to the socket /run/proxy.
func Bridged(python string, command []string) []string {
	return append([]string{python, "-ISc", bridgePy}, command...)
}

// Job is one request.
type Job struct {
	Op      string            `json:"op,omitempty"`
	Source  string            `json:"source"`
	Inputs  string            `json:"inputs,omitempty"`
	Files   []*sandboxv1.File `json:"files,omitempty"`
	Command []string          `json:"command,omitempty"`
	Paths   []string          `json:"paths,omitempty"`
	Task    string            `json:"task,omitempty"`
	// Clear forgets the variables, or stops the task.
	Clear bool `json:"clear,omitempty"`
	// Timeout is in seconds.
	Timeout float64 `json:"timeout"`
	// Room bounds the files that come back, and Output each stream.
	Room   int `json:"room"`
	Output int `json:"output"`
}

// Reply is what came of a job.
type Reply struct {
	Done, Main                                      bool
	Exit                                            int32
	Status, Value, Stdout, Stderr, Refusal, Missing string
	Files                                           []*sandboxv1.File
	Entries                                         []*sandboxv1.Entry
}

// Start returns a sandbox whose program is ready for a job.
func Start(spec jail.Spec) (*jail.Box, error) {
	box, err := jail.Start(spec)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(30*time.Second, func() { box.Kill("timeout") }).Stop()
	if _, err := box.Replies.ReadSlice('\n'); err != nil {
		defer box.Close()
		said, _ := io.ReadAll(io.LimitReader(box.Stderr, 2048))
		return nil, fmt.Errorf("the sandbox did not start: %s", bytes.TrimSpace(said))
	}
	return box, nil
}

// Call sends a job. If the reply is not Done, the sandbox has ended.
func Call(ctx context.Context, box *jail.Box, job Job, timeout time.Duration) (reply Reply) {
	defer time.AfterFunc(timeout, func() { box.Kill("timeout") }).Stop()
	defer context.AfterFunc(ctx, func() { box.Kill("stopped") })()
	_ = json.NewEncoder(box.Requests).Encode(job) // A sandbox that has ended gives no reply either.
	room := &io.LimitedReader{R: box.Replies, N: int64(2*job.Room + 12*job.Output + 1<<20)}
	for replies := json.NewDecoder(room); !reply.Done; {
		if err := replies.Decode(&reply); err != nil {
			if room.N == 0 {
				box.Kill("output_limit")
			}
			return Reply{Main: reply.Main, Exit: int32(box.ExitCode() & 255), Status: box.Cause()}
		}
	}
	return reply
}

// Once runs a sandbox's only job, and adds its output to the reply.
func Once(ctx context.Context, box *jail.Box, job Job, timeout time.Duration) Reply {
	go box.Watch()
	stdout, stderr := Capture(box, box.Stdout, job.Output), Capture(box, box.Stderr, job.Output)
	reply := Call(ctx, box, job, timeout)
	reply.Stdout, reply.Stderr = stdout(), stderr()
	if cause := box.Cause(); cause != "" {
		reply.Status = cause
	}
	return reply
}

// Capture reads a pipe, and kills the sandbox past limit. Its result gives what has been written, without waiting for the pipe's end.
func Capture(box *jail.Box, pipe *os.File, limit int) func() string {
	var text bytes.Buffer
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = text.ReadFrom(io.LimitReader(pipe, int64(limit)+1))
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				for chunk := make([]byte, 4096); text.Len() <= limit; {
					n, _ := syscall.Read(int(fd), chunk)
					if n <= 0 {
						return
					}
					text.Write(chunk[:n])
				}
			})
		}
		if text.Len() > limit {
			text.Truncate(limit)
			box.Kill("output_limit")
		}
	}()
	return func() string {
		_ = pipe.SetReadDeadline(time.Now())
		<-done
		return strings.ToValidUTF8(text.String(), "\uFFFD")
	}
}
