package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) keysCommand() *cobra.Command {
	return group("keys", "Make and revoke API keys", c.keysCreate(), c.keysList(), c.keysDelete())
}

func (c *cli) keysCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a key, and print its secret once",
		Example: `  headrace keys create ci --role editor --expires 90d`,
	}
	role := cmd.Flags().String("role", "caller", "the key's `ROLE`: admin, editor, approver, viewer or caller")
	var expiry *timestamppb.Timestamp
	cmd.Flags().Var(moment(&expiry, ahead), "expires", "when the key stops working: a date, an RFC 3339 time or a span from now such as 90d; never if omitted")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		key, err := api.keys.CreateKey(ctx, &registryv1.CreateKeyRequest{Name: args[0], Role: *role, ExpireTime: expiry})
		if err != nil {
			return err
		}
		return c.showNewKey(key)
	})
	return cmd
}

// showNewKey puts the secret alone on standard output, for scripts.
func (c *cli) showNewKey(key *registryv1.Key) error {
	return c.show(key, func() {
		c.stderr.printf("Made the key %q with the role %s in the workspace %q. Its secret is shown only now:\n", key.GetName(), key.GetRole(), key.GetWorkspace())
		c.printLines(key.GetSecret())
	})
}

func (c *cli) keysList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the workspace's keys",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			keys, err := allKeys(ctx, api)
			if err != nil {
				return err
			}
			return c.show(&registryv1.ListKeysResponse{Keys: keys}, func() {
				table(c.stdout, "NAME ROLE CREATED EXPIRES", keys, func(key *registryv1.Key) []string {
					expires := "never"
					if key.GetExpireTime() != nil {
						expires = localTime(key.GetExpireTime())
					}
					return []string{key.GetName(), key.GetRole(), localTime(key.GetCreateTime()), expires}
				})
			})
		}),
	}
}

func allKeys(ctx context.Context, api *api) ([]*registryv1.Key, error) {
	keys, _, err := collect(0, func(size int32, token string) ([]*registryv1.Key, string, error) {
		page, err := api.keys.ListKeys(ctx, &registryv1.ListKeysRequest{PageSize: size, PageToken: token})
		return page.GetKeys(), page.GetNextPageToken(), err
	})
	return keys, err
}

func (c *cli) keysDelete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete NAME",
		Short: "Revoke a key",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			deleted, err := api.keys.DeleteKey(ctx, &registryv1.DeleteKeyRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return c.show(deleted, func() { c.stdout.printf("key %s deleted\n", args[0]) })
		}),
	}
}
