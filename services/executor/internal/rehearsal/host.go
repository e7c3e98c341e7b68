package rehearsal

import (
	"context"
	"slices"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// host implements engine.Host, and stores nothing.
type host struct{ *take }

func (host) Flush(time.Duration)                            {}
func (host) Sync(context.Context, int64) error              { return nil }
func (host) Keep(json []byte) (*journal.Payload, error)     { return &journal.Payload{Json: json}, nil }
func (host) Fetch(payload *journal.Payload) ([]byte, error) { return payload.GetJson(), nil }
func (host) Pace(context.Context)                           {}
func (host) Send(*journal.TextPiece)                        {}

func (h host) Expire(approvalID string) {
	h.run.Decide(&journal.Decision{ApprovalId: approvalID, State: executorv1.Approval_EXPIRED})
}

type sessionKey struct{ flow, id string }

// variables implements engine.Sessions.
type variables map[sessionKey]*value.Object

func (all variables) Variables(_ context.Context, session engine.Session, names []string) (*value.Object, error) {
	found := &value.Object{}
	for name, v := range all[sessionKey{session.Flow, session.ID}].All() {
		if len(names) == 0 || slices.Contains(names, name) {
			found.Set(name, v)
		}
	}
	return found, nil
}

func (all variables) SetVariables(_ context.Context, session engine.Session, _ string, values *value.Object, appending bool) error {
	all.set(session, values, appending)
	return nil
}

func (all variables) set(session engine.Session, values *value.Object, appending bool) {
	key := sessionKey{session.Flow, session.ID}
	changed := all[key].Clone()
	for name, v := range values.All() {
		if appending {
			old, set := changed.Get(name)
			if !set {
				old = value.Field(session.Defaults, name)
			}
			v = engine.Appended(listOf(old), v)
		}
		changed.Set(name, v)
	}
	all[key] = changed
}
