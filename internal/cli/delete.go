package cli

import (
	"context"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func (c *cli) runsDelete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete ID...",
		Short: "Delete runs that have ended",
		Long: `Delete runs that have ended, with their journals, approvals and large values,
and the files that they made and no other run holds. Their forks are unharmed.`,
		RunE: c.calling(func(ctx context.Context, api *api, ids []string) error {
			for _, id := range ids {
				reply, err := api.runs.DeleteRun(ctx, &executorv1.DeleteRunRequest{Id: id})
				if err == nil {
					err = c.show(reply, func() { c.stdout.printf("Run %s is deleted.\n", id) })
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func (c *cli) filesDelete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete ID",
		Short: "Delete a file, even if runs hold it",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			reply, err := api.files.DeleteFile(ctx, &executorv1.DeleteFileRequest{Id: args[0]})
			if err != nil {
				return err
			}
			return c.show(reply, func() { c.stdout.printf("File %s is deleted.\n", args[0]) })
		}),
	}
}

func (c *cli) sessionsCommand() *cobra.Command {
	req := &executorv1.DeleteSessionRequest{}
	cmd := &cobra.Command{
		Use:   "delete ID",
		Short: "Delete a session's variables, memory and interpreters",
		Long: `Delete a session's variables, its memory in the default store and its
interpreters, in every flow. All its runs must have ended. Their journals hold
what was said, so add --runs to erase a conversation.`,
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			req.Id = args[0]
			gone, err := api.runs.DeleteSession(ctx, req)
			if err != nil {
				return err
			}
			return c.show(gone, func() {
				c.stdout.printf("Deleted. Variables: %d, turns of memory: %d, interpreters: %d, runs: %d.\n",
					gone.GetVariables(), gone.GetMemoryTurns(), gone.GetInterpreters(), gone.GetRuns())
			})
		}),
	}
	cmd.Flags().BoolVar(&req.Runs, "runs", false, "delete the session's runs too")
	return group("sessions", "Delete what is kept of a session", cmd)
}
