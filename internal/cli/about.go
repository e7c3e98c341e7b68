package cli

import (
	"bytes"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/flow/catalog"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of flow files, for editors",
		Example: `  headrace schema > flow.schema.json`,
		RunE: func(*cobra.Command, []string) error {
			c.printLines(string(bytes.TrimSpace(catalog.Schema())))
			return nil
		},
	}
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		RunE: func(*cobra.Command, []string) error {
			if c.json {
				c.printJSON(value.JSON(value.NewObject(2).Set("version", version()).Set("go", runtime.Version())))
			} else {
				c.stdout.printf("headrace version %s\n", version())
			}
			return nil
		},
	}
}

// stamp is set by the linker in a release, which may be built without git's records.
var stamp string

// version is the release's, or else what the Go toolchain derived from the tag or commit that was built.
func version() string {
	if stamp != "" {
		return stamp
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
