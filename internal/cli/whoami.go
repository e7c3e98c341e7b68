package cli

import (
	"context"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "whoami",
		Short: "Print the name, workspace and role of the key or token",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			me, err := api.keys.GetMe(ctx, &registryv1.GetMeRequest{})
			if err != nil {
				return err
			}
			return c.show(me, func() {
				table(c.stdout, "NAME WORKSPACE ROLE", []*registryv1.Me{me}, func(me *registryv1.Me) []string {
					return []string{me.GetName(), me.GetWorkspace(), me.GetRole()}
				})
			})
		}),
	}
}
