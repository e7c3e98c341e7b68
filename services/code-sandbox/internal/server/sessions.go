package server

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/runner"
)

type session struct {
	box      *jail.Box
	language string
	// turn is held by the call that the session serves.
	turn chan struct{}
}

func lost(cause string) error {
	return fault.New(codes.NotFound, "SESSION_LOST", "the session is gone (%s); start a new one", cmp.Or(cause, "it expired or was stopped, or its server restarted"))
}

// sign binds a session to its workspace and its replica, so that no caller can choose an address to be dialled.
func (s *Server) sign(ctx context.Context, nonce, addr string) string {
	mac := hmac.New(sha256.New, []byte(s.deps.Secret))
	_, _ = fmt.Fprintf(mac, "sandbox session %q %q %q", auth.From(ctx).Workspace, nonce, addr)
	return fmt.Sprintf("%s-%x-%x", nonce, addr, mac.Sum(nil)[:16])
}

// StartSession starts a sandbox that lasts.
func (s *Server) StartSession(ctx context.Context, req *sandboxv1.StartSessionRequest) (*sandboxv1.StartSessionResponse, error) {
	language, _, err := prepare(req.GetLanguage(), "")
	if err != nil {
		return nil, err
	}
	ttl := cmp.Or(req.GetTtl().AsDuration(), 15*time.Minute)
	if ttl < 0 || ttl > 8*time.Hour {
		return nil, fault.Invalid("INVALID_ARGUMENT", "ttl must lie between 0 and 8 hours")
	}
	network, err := s.network(req.GetNetwork())
	if err != nil {
		return nil, err
	}
	packages, err := s.installed(ctx, language, req.GetDependencies())
	if err != nil {
		return nil, err
	}
	spec, err := s.spec(language, packages)
	if err != nil {
		return nil, err
	}
	keeper, err := s.interpreter(python)
	if err != nil {
		return nil, err
	}
	spec.Command, spec.Limits.CPU = runner.Session(keeper), 10*s.cfg.CPU
	workspace := auth.From(ctx).Workspace
	if !s.sessionSlots.Take(workspace, 1) {
		return nil, fault.New(codes.ResourceExhausted, "TOO_MANY_SESSIONS",
			"this workspace's share of this server's %d sessions is in use; stop one, or raise --sandbox-sessions", s.cfg.Sessions)
	}
	box, err := s.launch(spec, network, runner.Start)
	if err != nil {
		s.sessionSlots.Give(workspace, 1)
		return nil, err
	}
	id := s.sign(ctx, rand.Text(), s.cfg.Addr)
	s.mu.Lock()
	s.sessions[id] = &session{box: box, language: req.GetLanguage(), turn: make(chan struct{}, 1)}
	s.mu.Unlock()
	go box.Watch()
	go func() {
		defer time.AfterFunc(ttl, func() { box.Kill("it expired") }).Stop()
		<-box.Done
		box.Close()
		s.sessionSlots.Give(workspace, 1)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, id)
	}()
	return &sandboxv1.StartSessionResponse{SessionId: id, ExpireTime: timestamppb.New(time.Now().Add(ttl))}, nil
}

type client = sandboxv1.SandboxServiceClient

// route serves a call here if this replica holds its session, and otherwise passes it to the one that does.
func route[Req interface{ GetSessionId() string }, Resp any](ctx context.Context, s *Server, req Req,
	there func(client, context.Context, Req, ...grpc.CallOption) (*Resp, error), here func(*session) (*Resp, error),
) (*Resp, error) {
	id := req.GetSessionId()
	nonce, rest, _ := strings.Cut(id, "-")
	encoded, _, _ := strings.Cut(rest, "-")
	addr, _ := hex.DecodeString(encoded)
	if !hmac.Equal([]byte(id), []byte(s.sign(ctx, nonce, string(addr)))) {
		return nil, lost("")
	}
	s.mu.Lock()
	held := s.sessions[id]
	s.mu.Unlock()
	if held != nil {
		return here(held)
	} else if len(addr) == 0 || string(addr) == s.cfg.Addr {
		return nil, lost("")
	}
	replica, release, err := s.deps.Replica(string(addr))
	if err != nil {
		return nil, err
	}
	defer func() { _ = release() }()
	resp, err := there(replica, ctx, req)
	if err = fault.Relay(err); fault.Unavailable(err) && fault.Reason(err) != fault.ReasonOverloaded {
		return nil, lost("its replica does not answer")
	}
	return resp, err
}

func (s *Server) call(ctx context.Context, in *session, job runner.Job, asked *durationpb.Duration) (*sandboxv1.Outcome, []*sandboxv1.Entry, error) {
	timeout, err := s.bound(&job, asked)
	if err != nil {
		return nil, nil, err
	}
	release, err := acquire(ctx, in.turn)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	began := time.Now()
	// The session keeps the time itself, and outlives a caller who gives up.
	reply := runner.Call(context.WithoutCancel(ctx), in.box, job, timeout+10*time.Second)
	switch {
	case !reply.Done && !strings.HasSuffix(reply.Status, "_limit"):
		return nil, nil, lost(reply.Status)
	case reply.Missing == "TASK_NOT_FOUND" || reply.Missing == "FILE_NOT_FOUND":
		return nil, nil, fault.New(codes.NotFound, reply.Missing, "%s", fault.Clip(reply.Refusal, 500))
	case reply.Refusal != "":
		return nil, nil, fault.Refused("OPERATION_FAILED", "%s", fault.Clip(reply.Refusal, 500))
	case !reply.Done && job.Op != "code" && job.Op != "command":
		return nil, nil, lost(reply.Status)
	}
	return outcome(reply, began), reply.Entries, nil
}
