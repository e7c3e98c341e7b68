package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
)

func (c *cli) flowsCommand() *cobra.Command {
	cmd := group("flows", "Manage published flows and other definitions",
		c.flowsList(), c.flowsGet(), c.flowsRevisions(), c.flowsDiff(), c.flowsGraph(),
		c.flowsAlias(), c.flowsRollback(), c.flowsDelete())
	cmd.Long = `Manage published flows, and with --kind the other definitions.

A REFERENCE is NAME for the current revision, NAME@3 or NAME@ALIAS.`
	return cmd
}

func declareKind(cmd *cobra.Command) *string {
	return cmd.Flags().String("kind", "flow", "the `KIND` of document, such as connection")
}

func revisionOf(d *registryv1.Definition) string {
	return fmt.Sprintf("%s %s@%d", d.GetKind(), d.GetName(), d.GetRevision())
}

func (c *cli) flowsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the current revisions by name"}
	kind := declareKind(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		return c.listDefinitions(func(size int32, token string) (*registryv1.ListDefinitionsResponse, error) {
			return api.definitions.ListDefinitions(ctx, &registryv1.ListDefinitionsRequest{Kind: *kind, PageSize: size, PageToken: token})
		})
	})
	return cmd
}

func (c *cli) flowsRevisions() *cobra.Command {
	cmd := &cobra.Command{Use: "revisions NAME", Short: "List a definition's revisions, newest first"}
	kind := declareKind(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		return c.listDefinitions(func(size int32, token string) (*registryv1.ListDefinitionsResponse, error) {
			return api.definitions.ListRevisions(ctx, &registryv1.ListRevisionsRequest{Kind: *kind, Name: args[0], PageSize: size, PageToken: token})
		})
	})
	return cmd
}

func (c *cli) listDefinitions(list func(size int32, token string) (*registryv1.ListDefinitionsResponse, error)) error {
	definitions, _, err := collect(0, func(size int32, token string) ([]*registryv1.Definition, string, error) {
		page, err := list(size, token)
		return page.GetDefinitions(), page.GetNextPageToken(), err
	})
	if err != nil {
		return err
	}
	return c.show(&registryv1.ListDefinitionsResponse{Definitions: definitions}, func() {
		table(c.stdout, "NAME REVISION ALIASES PUBLISHED AUTHOR DESCRIPTION", definitions, func(d *registryv1.Definition) []string {
			return []string{
				d.GetName(), fmt.Sprint(d.GetRevision()), strings.Join(d.GetAliases(), ","),
				localTime(d.GetCreateTime()), d.GetAuthor(), oneLine(d.GetDescription()),
			}
		})
	})
}

func (c *cli) flowsGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get REFERENCE", Short: "Print a revision's source"}
	kind := declareKind(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		definition, err := api.definitions.GetDefinition(ctx, &registryv1.GetDefinitionRequest{Kind: *kind, Name: args[0]})
		if err != nil {
			return err
		}
		return c.show(definition, func() { c.printLines(definition.GetSource()) })
	})
	return cmd
}

func (c *cli) flowsDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff NAME [FROM] [TO]",
		Short: "Compare two revisions",
		Long: `Compare two revisions, each given by its number or an alias.

TO is the current revision if omitted, and FROM the one before TO. Each may also
be a reference, such as triage@3, and NAME can then be left out.`,
		Example: `  headrace flows diff triage prod
  headrace flows diff triage@1 triage@2`,
	}
	kind := declareKind(cmd)
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		req, err := diffRequest(*kind, args)
		if err != nil {
			return err
		}
		diff, err := api.definitions.Diff(ctx, req)
		if err != nil {
			return err
		}
		return c.show(diff, func() {
			if diff.GetDiff() == "" {
				c.stderr.printf("Revisions %d and %d are the same.\n", diff.GetFromRevision(), diff.GetToRevision())
			} else {
				c.printLines(diff.GetDiff())
			}
		})
	})
	return cmd
}

// diffRequest reads NAME [FROM] [TO], where any of them may be a reference.
func diffRequest(kind string, args []string) (*registryv1.DiffRequest, error) {
	name, first := flow.SplitRef(args[0])
	var revisions []string
	if first != "" {
		revisions = append(revisions, first)
	}
	for _, arg := range args[1:] {
		switch other, revision := flow.SplitRef(arg); {
		case other == name && (revision != "" || first != ""):
			revisions = append(revisions, revision)
		case revision == "":
			revisions = append(revisions, arg)
		default:
			return nil, misuse("%s and %s are different definitions; diff compares two revisions of one", fault.Quote(name), fault.Quote(other))
		}
	}
	if len(revisions) > 2 {
		return nil, misuse("that names three revisions; give two, as in %s@1 %[1]s@2", name)
	}
	revisions = append(revisions, "", "")
	return &registryv1.DiffRequest{Kind: kind, Name: name, From: revisions[0], To: revisions[1]}, nil
}

func (c *cli) flowsGraph() *cobra.Command {
	return &cobra.Command{
		Use:   "graph FILE-OR-NAME",
		Short: "Draw a flow as a Mermaid flowchart",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			source, name, err := c.fileOrName(ctx, args[0])
			if err != nil {
				return err
			}
			drawn, err := api.flows.DrawFlow(ctx, &registryv1.DrawFlowRequest{Name: name, Source: source})
			if err != nil {
				return err
			}
			return c.show(drawn, func() { c.printLines(drawn.GetMermaid()) })
		}),
	}
}

func (c *cli) printLines(text string) {
	c.stdout.printf("%s\n", strings.TrimSuffix(text, "\n"))
}
