package engine

import (
	"time"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Stage takes the place of the outside in a test. On a stage, steps run one at a time and timers end at once,
// so a run takes the same course every time. The engine that drives stored runs never has one.
type Stage interface {
	// Call is made in place of each effect, which it may run.
	Call(s *Step, name string, call *Call, effect Effect) (value.Value, error)
	// Decide answers a question, or returns nil to leave it open.
	Decide(s *Step, name string, q Question) *journal.Decision
	// Now is the time at a step.
	Now(s *Step) time.Time
	// Variables returns what a node reads of its session, or nil to have it read from Sessions.
	Variables(id string) *value.Object
}

// ID is the step's place in the run. That of a call or a question adds a slash and its name.
func (s *Step) ID() string { return s.rec.id }

// NodeID is the id of the step's node, of which the step may be a part.
func (s *Step) NodeID() string { return s.job.rec.id }

// Path is Place, after the places of the subflow nodes around it.
func (s *Step) Path() []string { return s.job.path() }

func (j *job) path() (path []string) {
	if caller := j.frame.scope.caller; caller != nil {
		path = caller.path()
	}
	return append(append(path, j.callers...), j.node.Name)
}

// Asking returns the step with a description of what its calls send, for those which the node's fields do not tell.
func (s *Step) Asking(request func() any) *Step {
	if s.run().engine.Stage == nil {
		return s
	}
	described := *s
	described.request = request
	return &described
}

// Request is what Asking described, or nil.
func (s *Step) Request() any {
	if s.request == nil {
		return nil
	}
	return s.request()
}

// Now is the time.
func (s *Step) Now() time.Time {
	if stage := s.run().engine.Stage; stage != nil {
		return stage.Now(s)
	}
	return time.Now()
}

func (j *job) stagedVariables() *value.Object {
	if stage := j.frame.run.engine.Stage; stage != nil && j.frame.scope.sessionID != "" {
		return stage.Variables(j.rec.id + "/" + sessionStep)
	}
	return nil
}
