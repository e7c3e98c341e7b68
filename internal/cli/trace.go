package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/fault"
)

func (c *cli) runsGet() *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "get ID",
		Short: "Show a run and the trace of its steps",
		Long: `Show a run, and each step's state, time, attempts, input and output.

With --json the run has a further field, steps. A key whose role may not read
traces gets the run alone.`,
	}
	cmd.Flags().BoolVar(&full, "full", false, "do not shorten long values")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		run, err := api.runs.GetRun(ctx, &executorv1.GetRunRequest{Id: args[0]})
		if err != nil {
			return err
		}
		steps, _, err := collect(0, func(size int32, token string) ([]*executorv1.Step, string, error) {
			page, err := api.runs.ListSteps(ctx, &executorv1.ListStepsRequest{Id: run.GetId(), PageSize: size, PageToken: token})
			return page.GetSteps(), page.GetNextPageToken(), err
		})
		if err != nil && status.Code(err) != codes.PermissionDenied {
			return err
		}
		if c.json {
			return c.printRunWithSteps(run, steps)
		}
		t := &trace{full: full}
		t.run(run)
		for _, step := range steps {
			t.step(run, step)
		}
		return c.stdout.print(tame(t.String()))
	})
	return cmd
}

// printRunWithSteps prints the two messages as one object.
func (c *cli) printRunWithSteps(run *executorv1.Run, steps []*executorv1.Step) error {
	head, err := apijson.Marshal(run)
	if err != nil {
		return err
	}
	tail, err := apijson.Marshal(&executorv1.ListStepsResponse{Steps: steps})
	if err != nil {
		return err
	}
	head[len(head)-1] = ','
	c.printJSON(append(head, tail[1:]...))
	return nil
}

// trace is the readable form of a run.
type trace struct {
	strings.Builder
	full bool
}

func (t *trace) run(run *executorv1.Run) {
	fmt.Fprintf(t, "Run %s  %s\n", run.GetId(), stateName(run.GetState()))
	t.field("flow", flowOf(run))
	t.field("session", run.GetSessionId())
	t.field("trigger", run.GetTrigger())
	t.field("fork of", run.GetForkedFrom())
	t.field("trace", run.GetTraceId())
	t.field("started", localTime(run.GetCreateTime()))
	t.field("took", took(run))
	t.field("wakes", localTime(run.GetWakeTime()))
	t.usage(run.GetUsage())
	for _, approval := range run.GetApprovals() {
		t.field("approval", approval.GetId()+"  "+oneLine(question(approval)))
	}
	if f := run.GetError(); f.GetStep() != "" {
		t.field("at step", f.GetStep())
	}
	t.failure(run.GetError())
	t.value("output", run.GetOutputJson())
}

func (t *trace) step(run *executorv1.Run, step *executorv1.Step) {
	facts := []string{step.GetId(), "(" + step.GetKind() + ")", stateName(step.GetState())}
	if step.GetState() != executorv1.Step_SKIPPED {
		if step.GetInherited() {
			facts = append(facts, "inherited")
		} else if step.GetStartTime() != nil {
			facts = append(facts, "at +"+shortDuration(max(0, step.GetStartTime().AsTime().Sub(run.GetCreateTime().AsTime()))))
		}
		if step.GetDuration() != nil {
			facts = append(facts, "took "+shortDuration(step.GetDuration().AsDuration()))
		}
		if attempts := step.GetAttempts(); attempts > 1 {
			facts = append(facts, fmt.Sprintf("%d attempts", attempts))
		} else if attempts == 1 {
			facts = append(facts, "1 attempt")
		}
	}
	fmt.Fprintf(t, "\n%s\n", strings.Join(facts, "  "))
	t.value("input", step.GetInputJson())
	t.value("output", step.GetOutputJson())
	t.field("port", strings.Join(step.GetPorts(), ", "))
	t.usage(step.GetUsage())
	t.failure(step.GetError())
}

func (t *trace) field(label, text string) {
	const indent = "\n            "
	if text != "" {
		fmt.Fprintf(t, "  %-9s %s\n", label, strings.ReplaceAll(text, "\n", indent))
	}
}

func (t *trace) value(label, encoded string) {
	const longest = 200
	if !t.full && len(encoded) > longest {
		encoded = fmt.Sprintf("%s (%s)", fault.Clip(encoded, longest), byteSize(len(encoded)))
	}
	t.field(label, encoded)
}

func (t *trace) usage(usage *modelv1.Usage) {
	if usage.GetInputTokens()+usage.GetOutputTokens() > 0 {
		t.field("tokens", fmt.Sprintf("%d in, %d out", usage.GetInputTokens(), usage.GetOutputTokens()))
	}
}

func (t *trace) failure(f *executorv1.Failure) {
	if f != nil {
		t.field("error", f.GetReason()+": "+f.GetMessage())
	}
}
