package kinds

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/interpreter"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

// Interpreters remembers, in the workspace that ctx acts in, which session goes by a name.
type Interpreters interface {
	// Interpreter returns the session's id, or "" if there is none.
	Interpreter(ctx context.Context, name string) (string, error)
	// ShareInterpreter gives the name to id unless a session has it already, and returns the one that has it now.
	// Deleting the flow's session frees the name, and stops an interpreter that is local.
	ShareInterpreter(ctx context.Context, name, id, flowSession string, local bool) (string, error)
	// ForgetInterpreter frees the name if id still has it.
	ForgetInterpreter(ctx context.Context, name, id string) error
}

// inSession does work in the node's session. The loss of a shared session fails one node, and the next starts afresh.
func (d *Deps) inSession(ctx context.Context, s *engine.Step, call *engine.Call, work sessionWork) (*value.Object, error) {
	backend, err := d.backendOf(ctx, s)
	if err != nil {
		return nil, err
	}
	operation, name, session := s.Node.Spec.GetCodeInterpreter().GetOperation(), sharedName(s), ""
	switch {
	case operation == "start_session":
		session, err = backend.Start(ctx)
	case s.Has("session_id"):
		session, err = s.Text("session_id")
		if session = strings.TrimSpace(session); session == "" && err == nil {
			err = fault.Invalid("INVALID_INPUT", "session_id is empty")
		}
	default:
		if session, err = d.Interpreters.Interpreter(ctx, name); err == nil && session == "" && operation != "stop_session" {
			session, err = d.startShared(ctx, s, backend, name)
		}
	}
	if err != nil {
		return nil, err
	}
	call.Sent = true
	keys, err := work(ctx, backend, session)
	if fault.Reason(err) == interpreter.ReasonLost || err == nil && operation == "stop_session" {
		err = cmp.Or(outage.Outlast(ctx, func() error { return d.Interpreters.ForgetInterpreter(ctx, name, session) }), err)
	}
	if err != nil {
		return nil, err
	}
	return keys.Set("session_id", session), nil
}

// sharedName is the same for the nodes that share a session. Those with a network never share one with those without.
func sharedName(s *engine.Step) string {
	spec := s.Node.Spec.GetCodeInterpreter()
	_, run := s.Run()
	if s.SessionID() != "" {
		run = ""
	}
	parts := []string{s.Flow().Name, s.SessionID(), run, spec.GetBackend(), spec.GetSecurity(), spec.GetConnection(), spec.GetInterpreterId()}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// startShared settles a race between parallel nodes in the store, and the loser stops its session. Errors
// in stopping are dropped, since a session also ends by itself.
func (d *Deps) startShared(ctx context.Context, s *engine.Step, backend interpreter.Backend, name string) (shared string, err error) {
	own, err := backend.Start(ctx)
	if err != nil {
		return "", err
	}
	err = outage.Outlast(ctx, func() (err error) {
		shared, err = d.Interpreters.ShareInterpreter(ctx, name, own, s.SessionID(), s.Node.Spec.GetCodeInterpreter().GetBackend() == "local")
		return err
	})
	if shared != own {
		_ = backend.Stop(ctx, own)
	} else if s.SessionID() == "" {
		s.AtEnd(func(ctx context.Context) {
			_ = backend.Stop(ctx, own)
			_ = d.Interpreters.ForgetInterpreter(ctx, name, own)
		})
	}
	return shared, err
}

func (d *Deps) backendOf(ctx context.Context, s *engine.Step) (interpreter.Backend, error) {
	spec := s.Node.Spec.GetCodeInterpreter()
	if spec.GetBackend() == "local" {
		return interpreter.Local{Client: d.Sandbox, Network: spec.GetSecurity() == "public", Life: spec.GetSessionTimeout()}, nil
	}
	via, err := d.Connections.Open(ctx, s.Node.Links["connection"].ConnectionRef)
	if err != nil {
		return nil, err
	}
	client, err := awsconn.New(via)
	if err != nil {
		return nil, fault.Refused(awsconn.ReasonCredentials, "connection %s: %v", fault.Quote(via.Name), err)
	}
	return interpreter.AgentCore{
		Client: client, Transport: d.Transport, ID: spec.GetInterpreterId(), Life: spec.GetSessionTimeout().AsDuration(), ReplyBytes: s.Limits().ReplyBytes,
	}, nil
}
