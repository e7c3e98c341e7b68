package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// Step is what a kind works with: one attempt of a node, or one item within it.
type Step struct {
	Node *flow.Node
	// Locals holds the keys that exist only in some of the node's fields.
	Locals *value.Object

	ctx context.Context
	job *job
	rec *record
	// request is for a stage; see Asking.
	request func() any
}

func (s *Step) run() *Run { return s.job.frame.run }

// Context ends when the step is cancelled or times out. It acts as the run's principal.
func (s *Step) Context() context.Context { return s.ctx }

// Limits returns the server's limits.
func (s *Step) Limits() *limits.Limits { return &s.run().engine.Limits }

// Arrived is current_output.
func (s *Step) Arrived() value.Value { return s.job.arrived }

// Arrivals lists what came on the edges that were taken, in the order of edges.
func (s *Step) Arrivals() []Arrival { return s.job.arrivals }

// Pass is the result that passes on what arrived by a port; the first if empty.
func (s *Step) Pass(port string) Result {
	return Result{Value: s.job.arrived, Port: port, passed: true}
}

// LoopCount is how many times the node has run since its innermost cycle was entered, this time included.
func (s *Step) LoopCount() int { return s.job.frame.slots[s.Node.Slot].count }

// Run returns the name of the run's own flow, and the run's id.
func (s *Step) Run() (flow, id string) { return s.run().spec.Flow.Name, s.run().spec.ID }

// Files is run.files.
func (s *Step) Files() value.Value { return s.run().spec.Files }

// AuthorRole is the role that no identity in the run may exceed.
func (s *Step) AuthorRole() string { return s.run().spec.Flow.AuthorRole }

// SessionID is the session of the flow that the node is in; empty if it has none.
func (s *Step) SessionID() string { return s.job.frame.scope.sessionID }

// Key is the step's idempotency key, the same for all its attempts and after a crash.
func (s *Step) Key() string {
	sum := sha256.Sum256([]byte(s.rec.id))
	return s.run().spec.ID + "-" + hex.EncodeToString(sum[:12])
}

// Has reports whether a field of the node's kind is set or has a default.
func (s *Step) Has(field string) bool { return s.Node.Fields[field] != nil }

// Eval returns the value of a field of the node's kind, which is null if the field is absent.
func (s *Step) Eval(field string) (value.Value, error) {
	if compiled := s.Node.Fields[field]; compiled != nil {
		return compiled.Eval(s)
	}
	return nil, nil
}

// Text is Eval, as text.
func (s *Step) Text(field string) (string, error) {
	v, err := s.Eval(field)
	return value.Text(v), err
}

// Read implements expr.Env.
func (s *Step) Read(ref *expr.Ref) (value.Value, bool) {
	f := s.job.frame
	switch ref.Source {
	case expr.Input:
		return s.Input(), true
	case expr.CurrentOutput:
		return s.job.arrived, true
	case expr.Session:
		return s.job.session, true
	case expr.Local:
		if v, ok := s.Locals.Get(ref.Key); ok {
			return v, true
		}
		return s.job.locals.Get(ref.Key)
	case expr.Run:
		var session value.Value
		if f.scope.sessionID != "" {
			session = f.scope.sessionID
		}
		return value.NewObject(4).Set("id", f.run.spec.ID).Set("session_id", session).Set("files", f.run.spec.Files).Set("step_key", s.Key()), true
	case expr.LoopKey:
		if f = f.above(ref.Slots[0].Up); ref.Key == "index" {
			return value.Int(f.index), true
		}
		return f.item, true
	case expr.NearestError:
		for _, at := range ref.Slots {
			if result := f.slot(at).result; result != nil && result.handled != nil {
				return result.handled.Message, true
			}
		}
		return nil, false
	}
	at := ref.Slots[0]
	if ref.Key == "loop_count" {
		count := f.slot(at).count
		return value.Int(count), count > 0 || f.above(at.Up).graph.Nodes[at.Node].Cycle != nil
	}
	return f.slot(at).key(ref.Key)
}

func (f *frame) above(up int) *frame {
	for range up {
		f = f.outer
	}
	return f
}

func (f *frame) slot(at expr.Slot) slot {
	if f = f.above(at.Up); at.Before >= 0 {
		return f.cycles[at.Before].before[at.Node]
	}
	return f.slots[at.Node]
}

func (s slot) key(name string) (value.Value, bool) {
	switch result := s.result; {
	case result == nil:
		return nil, false
	case name == "error" && result.handled != nil:
		return result.handled.Message, true
	case name == "output" || slices.Contains(result.OutputKeys, name):
		return result.Value, true
	default:
		return result.Keys.Get(name)
	}
}
