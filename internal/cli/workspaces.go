package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) workspacesCommand() *cobra.Command {
	return group("workspaces", "Make, limit and suspend workspaces",
		c.workspacesCreate(), c.workspacesList(), c.workspacesGet(), c.workspacesUpdate(),
		c.workspacesSuspend("suspend NAME", "Refuse every call of a workspace's keys and tokens", true),
		c.workspacesSuspend("resume NAME", "Let a suspended workspace's keys and tokens work again", false),
		c.workspacesIssueKey(),
	)
}

func limitFlags(cmd *cobra.Command) *registryv1.UpdateWorkspaceRequest_Limits {
	limits := &registryv1.UpdateWorkspaceRequest_Limits{}
	cmd.Flags().Var(optionalCount(&limits.RequestsPerSecond), "rate", "the most requests a second; 0 for the server's default")
	cmd.Flags().Var(optionalCount(&limits.MaxRunningRuns), "running", "the most runs that run at once; 0 for the server's default")
	cmd.Flags().Var(optionalCount(&limits.MaxQueuedRuns), "queued", "the most runs that wait for their turn; 0 for the server's default")
	return limits
}

func (c *cli) workspacesCreate() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Make a workspace, and print its first admin key once"}
	limits := limitFlags(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		key, err := api.workspaces.CreateWorkspace(ctx, &registryv1.CreateWorkspaceRequest{Name: args[0], Limits: &registryv1.WorkspaceLimits{
			RequestsPerSecond: limits.GetRequestsPerSecond(), MaxRunningRuns: limits.GetMaxRunningRuns(), MaxQueuedRuns: limits.GetMaxQueuedRuns(),
		}})
		if err != nil {
			return err
		}
		return c.showNewKey(key)
	})
	return cmd
}

func (c *cli) workspacesList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List your workspace or, for an operator, all",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			all, _, err := collect(0, func(size int32, token string) ([]*registryv1.Workspace, string, error) {
				page, err := api.workspaces.ListWorkspaces(ctx, &registryv1.ListWorkspacesRequest{PageSize: size, PageToken: token})
				return page.GetWorkspaces(), page.GetNextPageToken(), err
			})
			if err != nil {
				return err
			}
			return c.show(&registryv1.ListWorkspacesResponse{Workspaces: all}, func() { c.workspaceTable(all...) })
		}),
	}
}

func (c *cli) workspacesGet() *cobra.Command {
	return &cobra.Command{
		Use:   "get NAME",
		Short: "Show a workspace's state and limits",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			return c.showWorkspace(api.workspaces.GetWorkspace(ctx, &registryv1.GetWorkspaceRequest{Name: args[0]}))
		}),
	}
}

func (c *cli) workspacesUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "update NAME",
		Short:   "Change some of a workspace's limits",
		Example: "  headrace workspaces update acme --rate 200 --running 50",
	}
	limits := limitFlags(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		if limits.RequestsPerSecond == nil && limits.MaxRunningRuns == nil && limits.MaxQueuedRuns == nil {
			return misuse("give --rate, --running or --queued")
		}
		return c.showWorkspace(api.workspaces.UpdateWorkspace(ctx, &registryv1.UpdateWorkspaceRequest{Name: args[0], Limits: limits}))
	})
	return cmd
}

func (c *cli) workspacesSuspend(use, short string, suspended bool) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			return c.showWorkspace(api.workspaces.UpdateWorkspace(ctx, &registryv1.UpdateWorkspaceRequest{Name: args[0], Suspended: &suspended}))
		}),
	}
}

func (c *cli) workspacesIssueKey() *cobra.Command {
	cmd := &cobra.Command{Use: "issue-key NAME", Short: "Make an admin key for a workspace that has lost its own, and print it once"}
	name := cmd.Flags().String("key-name", "admin", "the key's `NAME`; an admin key of that name is replaced")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		key, err := api.workspaces.IssueAdminKey(ctx, &registryv1.IssueAdminKeyRequest{Name: args[0], KeyName: *name})
		if err != nil {
			return err
		}
		return c.showNewKey(key)
	})
	return cmd
}

func (c *cli) showWorkspace(workspace *registryv1.Workspace, err error) error {
	if err != nil {
		return err
	}
	return c.show(workspace, func() { c.workspaceTable(workspace) })
}

func (c *cli) workspaceTable(all ...*registryv1.Workspace) {
	table(c.stdout, "NAME STATE RATE RUNNING QUEUED CREATED", all, func(w *registryv1.Workspace) []string {
		cells := []string{w.GetName(), "active"}
		if w.GetSuspended() {
			cells[1] = "suspended"
		}
		for _, limit := range []int32{w.GetLimits().GetRequestsPerSecond(), w.GetLimits().GetMaxRunningRuns(), w.GetLimits().GetMaxQueuedRuns()} {
			if limit == 0 {
				cells = append(cells, "default")
			} else {
				cells = append(cells, strconv.Itoa(int(limit)))
			}
		}
		return append(cells, localTime(w.GetCreateTime()))
	})
}
