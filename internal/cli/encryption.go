package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) encryptionCommand() *cobra.Command {
	return group("encryption", "Rotate the key that encrypts secrets", &cobra.Command{
		Use:   "status",
		Short: "Show which encryption keys are still needed",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			status, err := api.encryption.GetEncryptionStatus(ctx, &registryv1.GetEncryptionStatusRequest{})
			if err != nil {
				return err
			}
			return c.show(status, func() { c.printEncryption(status) })
		}),
	}, &cobra.Command{
		Use:   "rotate",
		Short: "Encrypt every secret with a new key",
		Long: `Encrypt every secret with a new key, while the servers keep running.

If the key is in the data folder, this makes the new one. Otherwise, first
restart every registry with the new key as --encryption-key and the old one
in --previous-encryption-keys. If it is interrupted, run it again.`,
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			status, err := api.encryption.RotateEncryptionKey(ctx, &registryv1.RotateEncryptionKeyRequest{})
			if err != nil {
				return err
			}
			return c.show(status, func() {
				c.stdout.printf("Secrets encrypted anew: %d\n", status.GetReencrypted())
				c.printEncryption(status)
			})
		}),
	})
}

func (c *cli) printEncryption(status *registryv1.EncryptionStatus) {
	table(c.stdout, "KEY USE SECRETS REPLICAS", status.GetKeys(), func(key *registryv1.EncryptionKey) []string {
		var uses []string
		if key.GetPrimary() {
			uses = append(uses, "primary")
		}
		if key.GetActive() {
			uses = append(uses, "active")
		}
		return []string{key.GetId(), cmp.Or(strings.Join(uses, ","), "previous"), fmt.Sprint(key.GetSecrets()), fmt.Sprint(key.GetReplicas())}
	})
	switch {
	case !status.GetComplete():
		c.stdout.printf("Keep every key. Once all replicas have the same primary key, run: headrace encryption rotate\n")
	case len(status.GetKeys()) > 1:
		c.stdout.printf("Only the primary key is needed. The previous ones may go, except for restoring earlier backups.\n")
	default:
		c.stdout.printf("Every secret is encrypted with the only key.\n")
	}
}
