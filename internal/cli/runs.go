package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func (c *cli) runsCommand() *cobra.Command {
	return group("runs", "List, inspect, follow, cancel, fork and delete runs",
		c.runsList(), c.runsCallbacks(), c.runsGet(), c.runsWatch(), c.runsCancel(), c.runsFork(), c.runsDelete())
}

func (c *cli) runsList() *cobra.Command {
	var state string
	var states []string
	for i := int32(1); executorv1.Run_State_name[i] != ""; i++ {
		states = append(states, stateName(executorv1.Run_State(i)))
	}
	limit := 50
	req := &executorv1.ListRunsRequest{}
	cmd := &cobra.Command{Use: "list", Short: "List runs, newest first"}
	cmd.Flags().StringVar(&req.Flow, "flow", "", "only runs of the flow with this `NAME`")
	cmd.Flags().StringVar(&req.Trigger, "trigger", "", "only runs that the trigger with this `NAME` started")
	cmd.Flags().StringVar(&req.SessionId, "session", "", "only runs of the session with this `ID`")
	cmd.Flags().Var(oneOf(&state, states...), "state", "only runs in this `STATE`: "+strings.Join(states, ", "))
	cmd.Flags().Var(count(&limit), "limit", "the most runs to list")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		req.State = executorv1.Run_State(executorv1.Run_State_value[strings.ToUpper(state)])
		runs, next, err := collect(limit, func(size int32, token string) ([]*executorv1.Run, string, error) {
			req.PageSize, req.PageToken = size, token
			page, err := api.runs.ListRuns(ctx, req)
			return page.GetRuns(), page.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		return c.show(&executorv1.ListRunsResponse{Runs: runs, NextPageToken: next}, func() {
			table(c.stdout, "ID FLOW STATE STARTED TOOK REASON", runs, func(run *executorv1.Run) []string {
				return []string{run.GetId(), flowOf(run), stateName(run.GetState()), localTime(run.GetCreateTime()), took(run), run.GetError().GetReason()}
			})
			if next != "" {
				c.stderr.printf("There are older runs; raise --limit to see them.\n")
			}
		})
	})
	return cmd
}

func flowOf(run *executorv1.Run) string {
	if run.GetRevision() == 0 {
		return run.GetFlow()
	}
	return fmt.Sprintf("%s@%d", run.GetFlow(), run.GetRevision())
}

func took(run *executorv1.Run) string {
	if run.GetEndTime() == nil {
		return ""
	}
	return shortDuration(run.GetEndTime().AsTime().Sub(run.GetCreateTime().AsTime()))
}

func (c *cli) runsWatch() *cobra.Command {
	return &cobra.Command{
		Use:   "watch ID",
		Short: "Follow a run until it ends",
		Long: `Follow a run from its start until it ends, and exit as 'headrace run' does.

Steps go to standard error and the answer to standard output; --json prints
each event on a line instead. Without --server, the command also drives the run
if no other process does. Ctrl-C stops watching and does not cancel the run.`,
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			// Unlike a stream, this fails at once if the server is not there.
			run, err := api.runs.GetRun(ctx, &executorv1.GetRunRequest{Id: args[0]})
			if err != nil {
				return err
			}
			return c.watch(ctx, api, run.GetId())
		}),
	}
}

func (c *cli) watch(ctx context.Context, api *api, id string) error {
	v := c.newView()
	v.everyStep = true
	defer v.pause()
	for event, err := range api.events(ctx, id) {
		if err != nil {
			return err
		}
		err = c.show(event, func() {
			if approval := event.GetApproval(); approval != nil {
				v.say("? %s  %s  %s", approval.GetId(), stateName(approval.GetState()), oneLine(question(approval)))
			}
			// Replayed text may be followed by a restart, so a pipe gets the answer whole at the end.
			if event.GetText() == nil || c.StdoutTerminal {
				v.show(event)
			}
		})
		if err != nil || c.stdout.failed() {
			return err
		}
	}
	run, err := api.current(ctx, id)
	if err != nil {
		return err
	}
	if c.json {
		return exitOf(run)
	}
	return v.conclude(run)
}

func (c *cli) runsCancel() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID",
		Short: "Cancel a run",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			run, err := api.runs.CancelRun(ctx, &executorv1.CancelRunRequest{Id: args[0]})
			if err != nil {
				return err
			}
			return c.show(run, func() {
				switch {
				case run.GetState() == executorv1.Run_CANCELLED:
					c.stdout.printf("Run %s is cancelled.\n", run.GetId())
				case ended(run):
					c.stdout.printf("Run %s had already %s.\n", run.GetId(), stateName(run.GetState()))
				default:
					c.stdout.printf("Run %s is being cancelled.\n", run.GetId())
				}
			})
		}),
	}
}

func (c *cli) runsFork() *cobra.Command {
	var with string
	cmd := &cobra.Command{
		Use:   "fork ID [STEP]",
		Short: "Run again from a step, keeping the steps before it",
		Long: `Start a new run that keeps a run's finished steps, except STEP and all that
follows from it, and end as 'headrace run' does.

STEP is an id from 'headrace runs get' or the name of a node that ran once. If
omitted, it is the step that failed.`,
		Example: `  headrace runs fork RUN Draft --flow triage.yaml`,
	}
	cmd.Flags().StringVar(&with, "flow", "", "go on with this `FILE-OR-NAME` instead of the revision that ran")
	following := declareFollowing(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) (err error) {
		req := &executorv1.ForkRunRequest{Id: args[0]}
		if len(args) > 1 {
			req.Step = args[1]
		}
		if with != "" {
			if req.Source, req.Flow, err = c.fileOrName(ctx, with); err != nil {
				return err
			}
			req.Secrets = c.secrets(req.GetSource())
		}
		run, err := api.runs.ForkRun(context.WithoutCancel(ctx), req)
		if err != nil {
			return neverRan(req.GetFlow(), err)
		}
		if !c.json {
			c.stderr.printf("Forked as run %s.\n", run.GetId())
		}
		return c.follow(ctx, api, run.GetId(), *following)
	})
	return cmd
}
