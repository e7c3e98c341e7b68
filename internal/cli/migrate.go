package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Bring the tables of every service up to date",
		Long: `Bring the tables of every service up to date, and exit. It needs the database
and no other secret, and may run twice or beside servers.`,
		Example: `  headrace migrate --database-url postgres://db/headrace`,
		RunE: c.direct(func(cmd *cobra.Command, _ []string) error {
			done, err := app.Migrate(cmd.Context(), c.platform)
			if err != nil {
				return err
			}
			if !c.json {
				table(c.stdout, "TABLES WERE ARE", done, func(m app.Migration) []string { return []string{m.Owner, fmt.Sprint(m.From), fmt.Sprint(m.To)} })
				return nil
			}
			versions := value.NewObject(len(done))
			for _, m := range done {
				versions.Set(m.Owner, value.NewObject(2).Set("from", value.Int(m.From)).Set("to", value.Int(m.To)))
			}
			c.printJSON(value.JSON(versions))
			return nil
		}),
	}
}

// direct guards a command that works on the stores themselves, and must not take the local data folder for a server's.
func (c *cli) direct(do func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if !c.embedded() && c.platform.DatabaseURL == "" && c.platform.DataDir == "" {
			return misuse("%s works on the database, not through --server; give the server's --database-url or --data-dir", cmd.Name())
		}
		return do(cmd, args)
	}
}
