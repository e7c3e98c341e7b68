package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// decision is the method of ApprovalService that approves, or the one that rejects.
type decision func(executorv1.ApprovalServiceClient, context.Context, *executorv1.DecideRequest, ...grpc.CallOption) (*executorv1.Approval, error)

func (c *cli) approvalsCommand() *cobra.Command {
	return group("approvals", "List and decide the approvals that runs wait for",
		c.approvalsList(),
		c.approvalsDecide("approve", "Approve, and let the run go on", executorv1.ApprovalServiceClient.Approve),
		c.approvalsDecide("reject", "Reject, and let the run go on", executorv1.ApprovalServiceClient.Reject),
	)
}

func (c *cli) approvalsList() *cobra.Command {
	req := &executorv1.ListApprovalsRequest{}
	cmd := &cobra.Command{Use: "list", Short: "List the pending approvals, oldest run first"}
	cmd.Flags().StringVar(&req.RunId, "run", "", "only the approvals of the run with this `ID`")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		approvals, _, err := collect(0, func(size int32, token string) ([]*executorv1.Approval, string, error) {
			req.PageSize, req.PageToken = size, token
			page, err := api.approvals.ListApprovals(ctx, req)
			return page.GetApprovals(), page.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		return c.show(&executorv1.ListApprovalsResponse{Approvals: approvals}, func() {
			table(c.stdout, "ID RUN STEP ASKED MESSAGE", approvals, func(a *executorv1.Approval) []string {
				return []string{a.GetId(), a.GetRunId(), a.GetStep(), localTime(a.GetCreateTime()), oneLine(a.GetMessage())}
			})
		})
	})
	return cmd
}

func (c *cli) approvalsDecide(verb, short string, decide decision) *cobra.Command {
	var wait bool
	req := &executorv1.DecideRequest{}
	cmd := &cobra.Command{
		Use:   verb + " ID",
		Short: short,
		Long: short + `.

Without --server, or with --wait, the command follows the run and ends as
'headrace run' does. Otherwise it prints the decision and returns.`,
	}
	cmd.Flags().StringVar(&req.Note, "note", "", "`TEXT` that the flow reads as the node's note")
	cmd.Flags().StringVar(&req.DataJson, "data", "", "the filled form as `JSON`, or - to read that from standard input")
	cmd.Flags().BoolVar(&wait, "wait", false, "follow the run also with --server; Ctrl-C then only stops following")
	following := declareFollowing(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) (err error) {
		req.Id = args[0]
		if req.DataJson, err = c.readValue(ctx, req.GetDataJson()); err != nil {
			return err
		}
		approval, err := decide(api.approvals, ctx, req)
		if err != nil {
			return err
		}
		if c.embedded() || wait {
			following.since, following.bystander = approval.GetId(), !c.embedded()
			return c.follow(ctx, api, approval.GetRunId(), *following)
		}
		return c.show(approval, func() {
			c.stdout.printf("Approval %s is %s; run %s goes on.\n", approval.GetId(), stateName(approval.GetState()), approval.GetRunId())
		})
	})
	return cmd
}
