package cli

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// cancelPatience bounds the call with which Ctrl-C cancels a run.
const cancelPatience = 10 * time.Second

// following says how a command follows a run.
type following struct {
	// timers is the longest timer that is waited for.
	timers time.Duration
	// since names an approval that has just been decided. What came before that decision is history.
	since string
	// bystander makes Ctrl-C leave the run alone.
	bystander bool
	// quiet leaves out the steps that succeed.
	quiet bool
}

func declareFollowing(flags *pflag.FlagSet) *following {
	f := &following{}
	flags.DurationVar(&f.timers, "wait-timers", time.Minute, "stay with a run that waits only for a timer due within this time")
	return f
}

// follower stays with one run until it ends or has to be left waiting.
type follower struct {
	*cli
	following
	api  *api
	id   string
	view *view
	// asker is nil if there is nobody to ask.
	asker *asker
	// A stream replays the run from its start. These tell whether it has caught up: it has shown
	// each approval in asked, and has yet to show each decision in decided.
	asked, decided map[string]bool
}

// follow shows a run as it goes on, and ends the command with the run's outcome.
func (c *cli) follow(ctx context.Context, api *api, id string, how following) error {
	f := &follower{cli: c, following: how, api: api, id: id, view: c.newView(), asked: map[string]bool{}, decided: map[string]bool{}}
	if f.view.quiet = how.quiet; how.since != "" {
		f.decided[how.since], f.view.history = true, true
	}
	if c.StdinTerminal && c.StderrTerminal && !c.json {
		f.asker = c.newAsker(api)
	}
	run, err := f.untilSettled(ctx)
	if err != nil {
		f.view.pause()
		if ctx.Err() == nil || how.bystander {
			c.stderr.printf("Run %s has not been cancelled. To follow it again: headrace runs watch %[1]s\n", id)
			return err
		}
		if run, err = f.cancel(ctx); err != nil {
			return err
		}
	}
	return f.view.conclude(run)
}

func (f *follower) untilSettled(ctx context.Context) (*executorv1.Run, error) {
	var last *executorv1.Run
	for event, err := range f.api.events(ctx, f.id) {
		if err != nil {
			return nil, err
		}
		f.view.show(event)
		if approval := event.GetApproval(); approval != nil {
			f.note(approval)
		}
		if ended(event.GetRun()) {
			last = event.GetRun()
		}
		if event.GetRun().GetState() != executorv1.Run_WAITING || len(f.decided) > 0 {
			continue
		}
		run, err := f.api.current(ctx, f.id)
		if err != nil {
			return nil, err
		}
		if settled, err := f.settled(ctx, run); settled || err != nil {
			return run, err
		}
	}
	if last != nil {
		return last, nil
	}
	return f.api.current(ctx, f.id)
}

func (f *follower) note(approval *executorv1.Approval) {
	f.asked[approval.GetId()] = true
	if approval.GetState() == executorv1.Approval_PENDING {
		return
	}
	delete(f.decided, approval.GetId())
	if approval.GetId() == f.since {
		f.view.history = false
	}
}

// settled reports whether a run that was waiting must be left so. It first asks for what the run waits for.
func (f *follower) settled(ctx context.Context, run *executorv1.Run) (bool, error) {
	if run.GetState() != executorv1.Run_WAITING {
		return false, nil
	}
	pending := run.GetApprovals()
	if len(pending) == 0 {
		// Without a timer either, a decision is on its way to the run.
		return run.GetWakeTime() != nil && time.Until(run.GetWakeTime().AsTime()) > f.timers, nil
	}
	if !f.asked[pending[len(pending)-1].GetId()] {
		return false, nil
	}
	if f.asker == nil {
		return true, nil
	}
	f.view.pause()
	for _, approval := range pending {
		decided, err := f.asker.ask(ctx, approval)
		if err != nil {
			return false, err
		}
		if decided {
			f.decided[approval.GetId()] = true
		}
	}
	return len(f.decided) == 0, nil
}

func (f *follower) cancel(interrupted context.Context) (*executorv1.Run, error) {
	ctx, done := context.WithTimeout(context.WithoutCancel(interrupted), cancelPatience)
	defer done()
	run, err := f.api.runs.CancelRun(ctx, &executorv1.CancelRunRequest{Id: f.id})
	if err != nil {
		f.report(ctx, err)
		f.stderr.printf("Run %s may not have been cancelled. To try again: headrace runs cancel %[1]s\n", f.id)
		return nil, exit(exitInterrupted)
	}
	if !ended(run) {
		f.stderr.printf("Run %s is being cancelled.\n", f.id)
		return nil, exit(exitInterrupted)
	}
	return run, nil
}

func ended(run *executorv1.Run) bool {
	switch run.GetState() {
	case executorv1.Run_SUCCEEDED, executorv1.Run_FAILED, executorv1.Run_STOPPED, executorv1.Run_CANCELLED:
		return true
	}
	return false
}
