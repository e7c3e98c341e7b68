package jail

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Box is a running sandbox. Its process reads requests from descriptor 3 and replies on 4.
type Box struct {
	Requests, Stdout, Stderr *os.File
	Replies                  *bufio.Reader
	// Done is closed when the sandbox has ended.
	Done chan struct{}

	cmd           *exec.Cmd
	limits        Limits
	replies, info *os.File
	cause         atomic.Pointer[string]
}

// Start starts a sandbox, which the caller must close.
func Start(spec Spec) (_ *Box, err error) {
	attributes, filter, err := confinement()
	if err != nil {
		return nil, err
	}
	var ours, theirs []*os.File
	defer func() {
		closeAll(theirs...)
		if err != nil {
			closeAll(ours...)
		}
	}()
	for descriptor := 1; descriptor <= 6; descriptor++ {
		our, their, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if descriptor == 3 || descriptor == 5 {
			our, their = their, our
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	if _, err := ours[4].Write(filter); err != nil {
		return nil, err
	}
	closeAll(ours[4])
	cmd := &exec.Cmd{
		Path: spec.Bubblewrap, Args: append([]string{"bwrap"}, spec.arguments()...), Env: []string{}, Dir: "/",
		Stdout: theirs[0], Stderr: theirs[1], ExtraFiles: theirs[2:], SysProcAttr: attributes,
	}
	b := &Box{
		Stdout: ours[0], Stderr: ours[1], Requests: ours[2], replies: ours[3], Replies: bufio.NewReader(ours[3]), info: ours[5],
		Done: make(chan struct{}), cmd: cmd, limits: spec.Limits,
	}
	started := make(chan error)
	go func() {
		// The sandbox dies with the thread that started it, so that thread is kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ExitCode tells.
			close(b.Done)
		}
	}()
	return b, <-started
}

// Kill ends every process in the sandbox. The first cause stands.
func (b *Box) Kill(cause string) {
	b.cause.CompareAndSwap(nil, &cause)
	_ = b.cmd.Process.Kill() // It may have ended.
}

// Cause is what Kill was given, or "".
func (b *Box) Cause() string {
	if cause := b.cause.Load(); cause != nil {
		return *cause
	}
	return ""
}

// ExitCode waits for the end.
func (b *Box) ExitCode() int {
	<-b.Done
	if code := b.cmd.ProcessState.ExitCode(); code >= 0 {
		return code
	}
	return 137
}

// Close kills the sandbox and releases its pipes.
func (b *Box) Close() {
	b.Kill("")
	closeAll(b.Requests, b.Stdout, b.Stderr, b.replies, b.info)
	<-b.Done
}

// Watch holds the processes together to the limits that the kernel holds each to, until the sandbox ends.
// The sandbox's own process must be running.
func (b *Box) Watch() {
	var info struct {
		PID int `json:"child-pid"`
	}
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-b.Done:
			return
		case <-tick.C:
		}
		if info.PID == 0 && json.NewDecoder(io.LimitReader(b.info, 4096)).Decode(&info) != nil {
			return
		}
		if memory, cpu := usage(info.PID); memory > b.limits.MemoryBytes {
			b.Kill("memory_limit")
		} else if cpu > b.limits.CPU+time.Second {
			b.Kill("cpu_limit")
		}
	}
}

func usage(pid int) (memory int, cpu time.Duration) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/root/proc/[0-9]*/stat", pid))
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 22 {
			continue
		}
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			cpu += time.Duration(ticks) * 10 * time.Millisecond
		}
		status, _ := os.ReadFile(path + "us")
		for line := range strings.Lines(string(status)) {
			if strings.HasPrefix(line, "RssAnon:") || strings.HasPrefix(line, "RssShmem:") {
				kib, _ := strconv.Atoi(strings.Fields(line)[1])
				memory += kib << 10
			}
		}
	}
	return memory, cpu
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
