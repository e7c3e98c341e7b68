package plan

import (
	"errors"
	"slices"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// errTaskFailed keeps a failed task from being recorded as done, so that a retry of the node takes it up again.
var errTaskFailed = errors.New("the task failed")

// Schedule is the one scheduler of tasks.
type Schedule struct {
	Tasks  []*Task
	AtOnce int
	// Begin is called when a task is ready, and returns the work. That runs beside others, and its error ends them all.
	Begin func(t *Task, needs []*Task) func(s *engine.Step) (Outcome, error)
	// Ended, if set, is called when a task has its outcome. Neither it nor Begin is called beside another.
	Ended func(t *Task)
}

// Run starts each pending task, under its id, as soon as its dependencies have succeeded. With only, it starts no others.
func (c *Schedule) Run(s *engine.Step, only ...*Task) error {
	begun := map[*Task]bool{}
	return s.Feed(c.AtOnce, func() *engine.Work {
		for _, t := range c.Ready() {
			if !begun[t] && (len(only) == 0 || slices.Contains(only, t)) {
				begun[t] = true
				return c.work(t)
			}
		}
		return nil
	})
}

// Ready lists the pending tasks whose dependencies have all succeeded.
func (c *Schedule) Ready() (ready []*Task) {
	succeeded := map[string]bool{}
	for _, t := range c.Tasks {
		succeeded[t.ID] = t.Status == Succeeded
	}
	for _, t := range c.Tasks {
		if t.Status == Pending && !slices.ContainsFunc(t.DependsOn, func(id string) bool { return !succeeded[id] }) {
			ready = append(ready, t)
		}
	}
	return ready
}

func (c *Schedule) work(t *Task) *engine.Work {
	needs := slices.DeleteFunc(slices.Clone(c.Tasks), func(other *Task) bool { return !slices.Contains(t.DependsOn, other.ID) })
	do, after := c.Begin(t, needs), *t
	return &engine.Work{
		Name: t.ID,
		Do: func(s *engine.Step) error {
			recorded, err := s.Once(func() (_ value.Value, err error) {
				if after.Outcome, err = do(s); err == nil && after.Status != Succeeded {
					err = errTaskFailed
				}
				return after.record(), err
			})
			if err == nil {
				after.Outcome = recalled(recorded).Outcome
			} else if errors.Is(err, errTaskFailed) {
				return nil
			}
			return err
		},
		Done: func() {
			if t.Outcome = after.Outcome; t.Status != Succeeded {
				c.skipAfter(t, t.ID)
			}
			if c.Ended != nil {
				c.Ended(t)
			}
		},
	}
}

func (c *Schedule) skipAfter(t *Task, failed string) {
	for _, other := range c.Tasks {
		if other.Status == Pending && slices.Contains(other.DependsOn, t.ID) {
			other.Status, other.Error = Skipped, "it depends on "+failed+", which failed"
			c.skipAfter(other, failed)
		}
	}
}
