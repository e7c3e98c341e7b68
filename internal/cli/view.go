package cli

import (
	"cmp"
	"fmt"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// view shows one run: its answer on standard output, and all else on standard error.
type view struct {
	*cli
	answer   *answer
	progress *progress
	// history is set while the events are ones that an earlier command has shown.
	history bool
	// everyStep lists the steps also where standard error is no terminal.
	everyStep bool
	// quiet leaves out the steps that succeed.
	quiet bool
}

func (c *cli) newView() *view {
	return &view{
		cli:      c,
		answer:   newAnswer(c.stdout, c.StdoutTerminal),
		progress: &progress{to: c.stderr, live: c.StderrTerminal && c.Getenv("TERM") != "dumb"},
	}
}

func (v *view) show(event *executorv1.Event) {
	switch event := event.GetEvent().(type) {
	case *executorv1.Event_Text:
		if v.json {
			return
		}
		if text := v.answer.add(event.Text, v.history); text != "" {
			v.progress.hide()
			v.answer.write(text)
		}
	case *executorv1.Event_Restart:
		if v.answer.restart(event.Restart) {
			v.say("%s starts again; the text above is void.", event.Restart.GetNode())
		}
	case *executorv1.Event_Reply:
		if !v.history {
			v.say("%s", strings.TrimSuffix(event.Reply.GetText(), "\n"))
		}
	case *executorv1.Event_Step:
		v.step(event.Step)
	}
	// The status line would overwrite an answer that shares its terminal, also by way of a pipe.
	if !v.history && !v.answer.begun() {
		v.progress.draw()
	}
}

func (v *view) step(step *executorv1.Step) {
	v.progress.track(step)
	if v.history || !v.StderrTerminal && !v.everyStep {
		return
	}
	switch step.GetState() {
	case executorv1.Step_SUCCEEDED:
		// The steps of loops, cycles and subflows may be thousands, and only count in the status line.
		if (v.everyStep || !strings.ContainsAny(step.GetId(), "/~")) && !v.quiet && !v.answer.begun() {
			v.say("✓ %s  %s", oneLine(step.GetId()), shortDuration(step.GetDuration().AsDuration()))
		}
	case executorv1.Step_RETRYING, executorv1.Step_HANDLED, executorv1.Step_FAILED:
		v.say("✗ %s  %s: %s", oneLine(step.GetId()), stateName(step.GetState()), oneLine(step.GetError().GetMessage()))
	}
}

// say prints a line of its own on standard error.
func (v *view) say(format string, args ...any) {
	v.pause()
	v.stderr.printf(format+"\n", args...)
}

// pause leaves the cursor at the start of an empty line.
func (v *view) pause() {
	v.progress.hide()
	v.answer.breakLine()
}

// conclude prints what is left to say of a run that has ended or waits, and returns its exit code.
func (v *view) conclude(run *executorv1.Run) error {
	v.progress.hide()
	if v.json {
		return cmp.Or(v.printMessage(run), exitOf(run))
	}
	if run.GetOutputJson() != "" {
		output, err := value.Parse([]byte(run.GetOutputJson()))
		if err != nil {
			return err
		}
		// Text events hold a value in this same form.
		if !v.answer.finish(value.Text(output)) {
			return fmt.Errorf("a step of run %s started again after part of its answer was written, and gave another; "+
				"for the whole answer: headrace runs watch %[1]s", run.GetId())
		}
	}
	v.listSources(run)
	if run.GetState() != executorv1.Run_SUCCEEDED {
		v.say("%s", outcome(run, v.embedded()))
	}
	return exitOf(run)
}

func exitOf(run *executorv1.Run) error {
	switch run.GetState() {
	case executorv1.Run_SUCCEEDED:
		return nil
	case executorv1.Run_FAILED:
		return exit(exitFailed)
	case executorv1.Run_STOPPED:
		return exit(exitStopped)
	case executorv1.Run_WAITING:
		return exit(exitWaiting)
	}
	return exit(exitInterrupted)
}

// outcome says why a run did not succeed, or what it waits for and how to go on.
func outcome(run *executorv1.Run, embedded bool) string {
	const mostApprovals = 10
	pending := run.GetApprovals()
	switch {
	case run.GetState() == executorv1.Run_CANCELLED:
		return fmt.Sprintf("Run %s was cancelled.", run.GetId())
	case run.GetState() != executorv1.Run_WAITING:
		return fmt.Sprintf("Run %s %s%s", run.GetId(), stateName(run.GetState()), failure(run.GetError()))
	case len(pending) == 0:
		next := "To follow it"
		if embedded {
			next = "It goes on under 'headrace serve', or with"
		}
		return fmt.Sprintf("Run %s waits until %s. %s:\n  headrace runs watch %[1]s", run.GetId(), localTime(run.GetWakeTime()), next)
	}
	text := fmt.Sprintf("Run %s waits for approval.", run.GetId())
	for _, approval := range pending[:min(len(pending), mostApprovals)] {
		data := ""
		if approval.GetFormJson() != "" {
			data = " --data JSON"
		}
		text += fmt.Sprintf("\n\n%s\n  headrace approvals approve %s%s\n  headrace approvals reject %[2]s", question(approval), shellWord(approval.GetId()), data)
		if data != "" {
			text += "\n  The JSON must fit " + approval.GetFormJson()
		}
	}
	if len(pending) > mostApprovals {
		text += "\n\nFor the others: headrace approvals list --run " + run.GetId()
	}
	return text
}

// failure continues a sentence that ends with a state.
func failure(f *executorv1.Failure) string {
	if f.GetNode() == "" {
		return fmt.Sprintf(": %s (%s)", f.GetMessage(), f.GetReason())
	}
	return fmt.Sprintf(" at %q: %s (%s)", f.GetNode(), f.GetMessage(), f.GetReason())
}

func question(approval *executorv1.Approval) string {
	return approval.GetNode() + ": " + strings.TrimSpace(approval.GetMessage())
}
