package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

func (c *cli) modelsCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list [CONNECTION]",
		Short: "List the named models, and those that connections serve",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			list, err := api.models.ListModels(ctx, &modelv1.ListModelsRequest{Connection: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return c.show(list, func() {
				for _, model := range list.GetModels() {
					c.stdout.printf("%s\n", model)
				}
				for _, name := range slices.Sorted(maps.Keys(list.GetErrors())) {
					c.stderr.printf("The connection %q could not be asked: %s\n", name, list.GetErrors()[name])
				}
				if len(list.GetModels())+len(list.GetErrors()) == 0 {
					c.stderr.printf("There are no models. Set a provider's key, such as OPENAI_API_KEY, or publish a connection.\n")
				}
			})
		}),
	}
	return group("models", "See the models and what they cost", list, c.modelsUsage())
}

func (c *cli) connectionsCommand() *cobra.Command {
	return group("connections", "Check connections", &cobra.Command{
		Use:   "test NAME",
		Short: "Check that a model provider answers and accepts the key",
		Long: `Asks the connection for its list of models, which costs nothing. Some providers
show that list to anyone; with CONNECTION/MODEL_ID, the model is asked for a
few tokens instead.`,
		Example: "  headrace connections test openai\n  headrace connections test openai/gpt-4o-mini",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			connection, id, _ := strings.Cut(args[0], "/")
			result, err := api.models.TestConnection(ctx, &modelv1.TestConnectionRequest{Connection: connection, ModelId: id})
			if err != nil {
				return err
			}
			return c.show(result, func() {
				if id != "" {
					c.stdout.printf("model %s answers\n", args[0])
				} else {
					c.stdout.printf("connection %s answers; models listed: %d\n", connection, len(result.GetModels()))
				}
			})
		}),
	})
}
