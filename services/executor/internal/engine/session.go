package engine

import (
	"context"
	"slices"

	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

const sessionStep = "~session"

type variable struct{ flow, name string }

func (f *frame) session() Session {
	return Session{Workspace: f.run.spec.Workspace, Flow: f.scope.flow.Name, ID: f.scope.sessionID, Defaults: f.scope.flow.SessionDefaults}
}

// readSession loads the variables that the node reads, once. They are recorded if the node goes on to call or wait, and
// in a session at its end, since a recording of the run needs them.
func (j *job) readSession(ctx context.Context) error {
	r, names, session := j.frame.run, j.node.Session, j.frame.session()
	if len(names) == 0 || j.session != nil {
		return nil
	}
	if slices.Contains(names, "") {
		names = nil
	}
	variables := &value.Object{}
	r.mu.Lock()
	recorded := j.rec.child(sessionStep).done
	for name, v := range r.variables[session.Flow].All() {
		if list, ok := v.([]value.Value); ok {
			if v = slices.Clip(list); r.onlyAppended[variable{session.Flow, name}] {
				v = slices.Concat(itemsOf(value.Field(session.Defaults, name)), list)
			}
		}
		if names == nil || slices.Contains(names, name) {
			variables.Set(name, v)
		}
	}
	r.mu.Unlock()
	if recorded != nil {
		j.session = r.fetchObject(recorded.GetValue())
		return nil
	}
	if staged := j.stagedVariables(); staged != nil {
		variables = staged
	} else if session.ID != "" {
		err := outage.Outlast(ctx, func() (err error) {
			variables, err = r.engine.Sessions.Variables(ctx, session, names)
			return err
		})
		if err != nil {
			return err
		}
	}
	for name, v := range session.Defaults.All() {
		if _, set := variables.Get(name); !set && (names == nil || slices.Contains(names, name)) {
			variables.Set(name, v)
		}
	}
	j.session, j.unsaved = variables, r.keep(variables)
	return nil
}

// SetVariables writes session variables, or appends to them, all at once and only once.
func (s *Step) SetVariables(name string, values *value.Object, appending bool) error {
	r, session := s.run(), s.job.frame.session()
	if session.ID != "" {
		_, err := s.Do(name, func(ctx context.Context, _ *Call) (value.Value, error) {
			return nil, r.engine.Sessions.SetVariables(ctx, session, s.Key(), values, appending)
		})
		return err
	}
	set := &journal.VariablesSet{Flow: session.Flow, Values: r.keep(values), Append: appending}
	r.mu.Lock()
	defer r.mu.Unlock()
	rec := s.rec.child(name)
	if rec.done != nil {
		return nil
	}
	for name, v := range values.All() {
		if appending && r.variableBytes[variable{session.Flow, name}]+r.sizeOf(v) > s.Limits().ValueBytes {
			return expr.TooLarge(s.Limits())
		}
	}
	r.setVariables(session.Flow, values, appending)
	r.emit(rec, &journal.Event{Event: &journal.Event_VariablesSet{VariablesSet: set}})
	return nil
}

// setVariables changes the variables of a run without a session. The caller holds the lock.
func (r *Run) setVariables(flow string, values *value.Object, appending bool) {
	if r.variables == nil {
		r.variables, r.variableBytes, r.onlyAppended = map[string]*value.Object{}, map[variable]int{}, map[variable]bool{}
	}
	if r.variables[flow] == nil {
		r.variables[flow] = &value.Object{}
	}
	for name, v := range values.All() {
		key, size := variable{flow, name}, r.sizeOf(v)
		old, set := r.variables[flow].Get(name)
		if r.onlyAppended[key] = appending && (!set || r.onlyAppended[key]); appending {
			v, size = Appended(old, v), size+r.variableBytes[key]
		} else if list, ok := v.([]value.Value); ok {
			v = slices.Clip(list) // Its room is not ours to append into.
		}
		r.variables[flow].Set(name, v)
		r.variableBytes[key] = size
	}
}

// Appended returns a variable's value with one more item. A value that is no list becomes the first item.
func Appended(old, item value.Value) value.Value {
	return append(itemsOf(old), item)
}

func itemsOf(v value.Value) []value.Value {
	if list, ok := v.([]value.Value); ok || v == nil {
		return list
	}
	return []value.Value{v}
}
