package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List who changed what, and who was denied, newest first",
		Example: "  headrace audit list --resource keys --since 7d\n  headrace audit list --outcome PERMISSION_DENIED",
	}
	limit, req, flags := 50, &registryv1.ListAuditEventsRequest{}, cmd.Flags()
	flags.StringVar(&req.Actor, "actor", "", "only calls by the key or the OIDC user with this `NAME`")
	flags.StringVar(&req.Method, "method", "", "only calls of this `METHOD`, such as CreateKey")
	flags.StringVar(&req.Resource, "resource", "", "only calls on this `RESOURCE` or one below it, such as keys or definitions/flow/triage")
	flags.StringVar(&req.Outcome, "outcome", "", "only calls that ended with this `CODE`, such as OK or PERMISSION_DENIED")
	flags.Var(moment(&req.Since, ago), "since", "only calls from then on: a date, an RFC 3339 time or a span back from now such as 7d")
	flags.Var(moment(&req.Until, ago), "until", "only calls before then")
	flags.StringVar(&req.Workspace, "of", "", "for an operator, the `WORKSPACE` whose log to read")
	flags.Var(count(&limit), "limit", "the most events to list")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		events, next, err := collect(limit, func(size int32, token string) ([]*registryv1.AuditEvent, string, error) {
			req.PageSize, req.PageToken = size, token
			page, err := api.audit.ListAuditEvents(ctx, req)
			return page.GetAuditEvents(), page.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		return c.show(&registryv1.ListAuditEventsResponse{AuditEvents: events, NextPageToken: next}, func() {
			table(c.stdout, "TIME ACTOR ROLE PEER METHOD OUTCOME RESOURCE", events, auditCells)
			if next != "" {
				c.stderr.printf("There are more; raise --limit.\n")
			}
		})
	})
	return group("audit", "Read the audit log", cmd)
}

func auditCells(e *registryv1.AuditEvent) []string {
	outcome := cmp.Or(e.GetReason(), e.GetOutcome())
	if e.GetCount() > 1 {
		outcome += fmt.Sprintf(" (%d times)", e.GetCount())
	}
	what := slices.Clone(e.GetResources())
	for _, name := range slices.Sorted(maps.Keys(e.GetDetails())) {
		what = append(what, name+"="+e.GetDetails()[name])
	}
	_, method, _ := strings.Cut(e.GetMethod(), ".")
	return []string{
		localTime(e.GetCreateTime()), e.GetWorkspace() + "/" + e.GetActor(), cmp.Or(e.GetRole(), "-"), cmp.Or(e.GetPeer(), "-"),
		cmp.Or(method, e.GetMethod()), outcome, cmp.Or(strings.Join(what, " "), "-"),
	}
}
