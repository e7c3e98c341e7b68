package cli

import (
	"context"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func declareEtag(cmd *cobra.Command) *string {
	return cmd.Flags().String("etag", "", "refuse unless the definition still has this `ETAG`, which --json shows")
}

func (c *cli) flowsAlias() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alias REFERENCE ALIAS",
		Short: "Point an alias at a revision",
		Example: `  headrace flows alias triage@3 prod
  headrace flows alias triage prod --remove`,
	}
	kind, etag := declareKind(cmd), declareEtag(cmd)
	remove := cmd.Flags().Bool("remove", false, "remove the alias instead")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		d, err := api.definitions.SetAlias(ctx, &registryv1.SetAliasRequest{Kind: *kind, Name: args[0], Alias: args[1], Remove: *remove, Etag: *etag})
		if err != nil {
			return err
		}
		return c.show(d, func() {
			if *remove {
				c.stdout.printf("%s %s@%s removed\n", d.GetKind(), d.GetName(), args[1])
			} else {
				c.stdout.printf("%s is now %s@%s\n", revisionOf(d), d.GetName(), args[1])
			}
		})
	})
	return cmd
}

func (c *cli) flowsRollback() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback REFERENCE",
		Short: "Publish an earlier revision again",
		Long: `Publish an earlier revision's source again, as a new revision. A bare name means
the revision before the current one. Aliases stay where they are.`,
	}
	kind, etag := declareKind(cmd), declareEtag(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		d, err := api.definitions.Rollback(ctx, &registryv1.RollbackRequest{Kind: *kind, Name: args[0], Etag: *etag})
		if err != nil {
			return err
		}
		return c.show(d, func() { c.stdout.printf("%s is now current\n", revisionOf(d)) })
	})
	return cmd
}

func (c *cli) flowsDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a definition with all its revisions",
		Long: `Delete a definition with all its revisions, unless another definition uses it.
Runs that have started keep their copy.`,
	}
	kind, etag := declareKind(cmd), declareEtag(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		deleted, err := api.definitions.DeleteDefinition(ctx, &registryv1.DeleteDefinitionRequest{Kind: *kind, Name: args[0], Etag: *etag})
		if err != nil {
			return err
		}
		return c.show(deleted, func() { c.stdout.printf("%s %s deleted\n", *kind, args[0]) })
	})
	return cmd
}
