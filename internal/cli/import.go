package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/importer"
)

func (c *cli) importCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Translate a Langflow or Dify export into a flow file",
		Long: `Translate a Langflow or Dify export into a flow file. Nothing is run, stored
or sent to a server.

The flow goes to standard output. The report goes to standard error, and calls
each node exact, approximate or unsupported. An unsupported node fails with its
reason when a run reaches it. The export's keys are left out.

The exit code is 2 if the file is not an export that can be read.`,
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the flow to this file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := displayName(args[0])
		text, err := c.readText(cmd.Context(), args[0], c.platform.Limits.RequestBytes, "--max-request-bytes")
		if err != nil {
			return cmp.Or(cmd.Context().Err(), misuse("%s: %v", name, err))
		}
		imported, err := importer.Import(&flowv1.Source{Filename: name, Text: text}, c.platform.Limits)
		if err != nil {
			return misuse("%s: %v", name, err)
		}
		toFile := output != "" && output != stdinPath
		if toFile {
			if err := writeImported(output, args[0], imported.GetText()); err != nil {
				return err
			}
		}
		return c.show(imported, func() {
			if !toFile {
				c.stdout.printf("%s", imported.GetText())
			}
			c.printImportReport(imported)
		})
	}
	return cmd
}

func writeImported(path, export, text string) error {
	from, _ := os.Stat(export)
	if to, err := os.Stat(path); err == nil && os.SameFile(from, to) {
		return misuse("--output %s is the export itself", path)
	}
	return os.WriteFile(path, []byte(text), 0o644) //nolint:gosec // A flow holds no secret.
}

func (c *cli) printImportReport(imported *registryv1.ImportFlowResponse) {
	c.stderr.printf("Imported %s from %s: %s.\n\n", imported.GetName(), imported.GetFormat(), importer.Summary(imported))
	for _, n := range imported.GetNodes() {
		c.stderr.printf("%-12s %s (%s)", n.GetFidelity(), oneLine(cmp.Or(n.GetTitle(), n.GetId())), oneLine(n.GetType()))
		if names := strings.Join(n.GetNodes(), ", "); names != "" && names != n.GetTitle() {
			c.stderr.printf(" -> %s", names)
		}
		c.stderr.printf("\n")
		for _, note := range n.GetNotes() {
			c.stderr.printf("%14s %s\n", "", note)
		}
	}
	if len(imported.GetNotes())+len(imported.GetSecretVariables()) > 0 {
		c.stderr.printf("\n")
	}
	for _, note := range imported.GetNotes() {
		c.stderr.printf("%s\n", note)
	}
	if names := imported.GetSecretVariables(); len(names) > 0 {
		c.stderr.printf("Its connections read their secrets from %s.\n", strings.Join(names, ", "))
	}
}
