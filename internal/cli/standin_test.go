package cli

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// standIn is a server with one scripted run, for what a real executor does only by chance.
type standIn struct {
	executorv1.UnimplementedRunServiceServer
	executorv1.UnimplementedApprovalServiceServer

	// events is the stream. A nil event breaks it, once.
	events []*executorv1.Event
	// states is what GetRun answers, in turn; the last repeats.
	states []*executorv1.Run
	// refusals is what the decisions get, in turn, before one is accepted.
	refusals []error
	// atEnd, if set, is called after the last event, and the stream stays open.
	atEnd func()

	mu        sync.Mutex
	broken    map[int]bool
	started   *executorv1.StartRunRequest
	decisions []string
	cancelled bool
}

func (s *standIn) StartRun(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = req
	return &executorv1.Run{Id: "r1"}, nil
}

func (s *standIn) GetRun(context.Context, *executorv1.GetRunRequest) (*executorv1.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.states[0]
	if len(s.states) > 1 {
		s.states = s.states[1:]
	}
	return run, nil
}

func (s *standIn) CancelRun(context.Context, *executorv1.CancelRunRequest) (*executorv1.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelled = true
	return &executorv1.Run{Id: "r1", State: executorv1.Run_CANCELLED}, nil
}

func (s *standIn) WatchRun(req *executorv1.WatchRunRequest, stream grpc.ServerStreamingServer[executorv1.Event]) error {
	after, _ := strconv.Atoi(req.GetAfter())
	err := stream.Send(&executorv1.Event{})
	for i := after; i < len(s.events) && err == nil; i++ {
		if s.events[i] != nil {
			err = stream.Send(&executorv1.Event{Id: strconv.Itoa(i + 1), Event: s.events[i].GetEvent()})
			continue
		}
		s.mu.Lock()
		if !s.broken[i] {
			s.broken[i], err = true, status.Error(codes.Unavailable, "draining")
		}
		s.mu.Unlock()
	}
	if err == nil && s.atEnd != nil {
		s.atEnd()
		<-stream.Context().Done()
		return stream.Context().Err()
	}
	return err
}

func (s *standIn) Approve(_ context.Context, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	return s.decide(executorv1.Approval_APPROVED, req)
}

func (s *standIn) Reject(_ context.Context, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	return s.decide(executorv1.Approval_REJECTED, req)
}

func (s *standIn) decide(state executorv1.Approval_State, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.refusals) > 0 {
		err := s.refusals[0]
		s.refusals = s.refusals[1:]
		return nil, err
	}
	s.decisions = append(s.decisions, strings.Join([]string{req.GetId(), stateName(state), req.GetNote(), req.GetDataJson()}, "|"))
	return &executorv1.Approval{Id: req.GetId(), RunId: "r1", State: state}, nil
}

// serve returns a shell whose commands call s.
func (s *standIn) serve(t *testing.T) *shell {
	t.Helper()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.broken = map[int]bool{}
	server := grpc.NewServer()
	executorv1.RegisterRunServiceServer(server, s)
	executorv1.RegisterApprovalServiceServer(server, s)
	go server.Serve(socket) //nolint:errcheck // It ends with the test.
	t.Cleanup(server.Stop)
	sh := newShell(t)
	sh.env["HEADRACE_SERVER"], sh.env["HEADRACE_API_KEY"] = socket.Addr().String(), "key"
	return sh
}

// shell runs commands in an environment of their own.
type shell struct {
	t     *testing.T
	ctx   context.Context
	env   map[string]string
	stdin string
	// terminal makes every stream one.
	terminal bool
}

func newShell(t *testing.T) *shell {
	return &shell{t: t, ctx: t.Context(), env: map[string]string{"HEADRACE_DATA_DIR": t.TempDir()}}
}

type result struct {
	stdout, stderr string
}

// run fails the test unless the command exits with code.
func (sh *shell) run(code int, args ...string) result {
	sh.t.Helper()
	var stdout, stderr strings.Builder
	got := Run(sh.ctx, Process{
		Args: args, Getenv: func(name string) string { return sh.env[name] },
		Stdin: strings.NewReader(sh.stdin), Stdout: &stdout, Stderr: &stderr,
		StdinTerminal: sh.terminal, StdoutTerminal: sh.terminal, StderrTerminal: sh.terminal,
	})
	if got != code {
		sh.t.Fatalf("headrace %q exited with %d, want %d\n%s%s", args, got, code, &stdout, &stderr)
	}
	return result{stdout.String(), stderr.String()}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func succeeded(output string) *executorv1.Run {
	return &executorv1.Run{Id: "r1", State: executorv1.Run_SUCCEEDED, OutputJson: string(value.JSON(output))}
}
