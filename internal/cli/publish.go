package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check flow files",
		Long: `Check flow files without running or storing anything.

Every fault goes to standard error as FILE:LINE:COLUMN: MESSAGE, and the exit
code is then 2.`,
		RunE: c.calling(func(ctx context.Context, api *api, paths []string) error {
			sources, faults, err := c.readSources(ctx, paths...)
			if err != nil {
				return err
			}
			if len(sources) > 0 {
				checked, err := api.definitions.Validate(ctx, &registryv1.ValidateRequest{Sources: sources})
				if err != nil {
					return err
				}
				faults = append(faults, checked.GetFaults()...)
			}
			err = c.show(&registryv1.ValidateResponse{Faults: faults}, func() {
				c.printFaults(faults)
				for _, source := range sources {
					if !slices.ContainsFunc(faults, func(f *flowv1.Fault) bool { return f.GetFilename() == source.GetFilename() }) {
						c.stdout.printf("%s is valid.\n", source.GetFilename())
					}
				}
			})
			if err == nil && len(faults) > 0 {
				return exit(exitInvalid)
			}
			return err
		}),
	}
}

func (c *cli) applyCommand() *cobra.Command {
	req := &registryv1.PublishRequest{}
	cmd := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Publish the documents of flow files",
		Long: `Publish every document of the files as a new revision, or none if one is
invalid. A document that has not changed keeps its revision.

A connection's secret is read from the variable that its secret_env names.`,
	}
	cmd.Flags().BoolVar(&req.ValidateOnly, "dry-run", false, "say what would be published, and store nothing")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, paths []string) (err error) {
		if req.Sources, err = c.requireSources(ctx, paths...); err != nil {
			return err
		}
		req.Secrets = c.secrets(req.GetSources()...)
		published, err := api.definitions.Publish(ctx, req)
		if err != nil {
			return err
		}
		return c.show(published, func() {
			for _, d := range published.GetDefinitions() {
				result := "published"
				if d.GetUnchanged() {
					result = "unchanged"
				} else if req.GetValidateOnly() {
					result = "would be published"
				}
				c.stdout.printf("%s %s\n", revisionOf(d), result)
			}
		})
	})
	return cmd
}
