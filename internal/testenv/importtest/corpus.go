package importtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/importer"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// Corpus is a folder of real exports.
type Corpus struct {
	// Pattern matches its files, under HEADRACE_CORPUS.
	Pattern string
	// Prepare may set up the bench. It returns the export to run, with stand-ins for code that was blanked.
	Prepare func(b *Bench, export string) string
	// Arguments returns those of headrace run after the file. If it is nil, they are Bench.Arguments.
	Arguments func(b *Bench, text string) []string
}

// Try imports, validates and runs each file, and logs a table. It fails the test if a file does not validate.
// It returns how many files have no unsupported node and ran to an output, and how many there are.
func (c Corpus) Try(t *testing.T) (ran, all int) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("HEADRACE_CORPUS"), c.Pattern))
	if len(paths) == 0 {
		t.Fatalf("no %s under HEADRACE_CORPUS", c.Pattern)
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			all++
			imported, run := c.try(t, path)
			unsupported := slices.ContainsFunc(imported.GetNodes(), func(n *registryv1.ImportedNode) bool { return n.GetFidelity() == string(draft.Unsupported) })
			if run.State == "SUCCEEDED" && !unsupported {
				ran++
			}
			why := fault.Clip(strings.Join(strings.Fields(run.Error.Node+" "+run.Error.Message), " "), 200)
			fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n", filepath.Base(path), importer.Summary(imported), run.State, why)
		})
	}
	_ = columns.Flush() // It writes to memory.
	t.Logf("\n%s%d of %d have no unsupported node and ran to an output", table.String(), ran, all)
	return ran, all
}

func (c Corpus) try(t *testing.T, path string) (*registryv1.ImportFlowResponse, Run) {
	export, err := os.ReadFile(path) //nolint:gosec // The corpus is the tester's own.
	if err != nil {
		t.Fatal(err)
	}
	b, imported := New(t), Import(t, string(export))
	if _, stderr, code := b.Command(imported.GetText(), "validate"); code != 0 {
		t.Errorf("it does not validate: %s", stderr)
	}
	if c.Prepare != nil {
		imported = Import(t, c.Prepare(b, string(export)))
	}
	arguments := c.Arguments
	if arguments == nil {
		arguments = (*Bench).Arguments
	}
	return imported, b.Run(imported.GetText(), arguments(b, imported.GetText())...)
}

// Arguments makes up an input that fits a flow, with a session, and a file if the flow reads one.
func (b *Bench) Arguments(text string) []string {
	lim := limits.Default()
	documents, _ := tree.Read("flow", text, tree.Limits{Nesting: lim.Nesting, Bytes: lim.FlowBytes, Documents: lim.Nodes})
	var input value.Value = "A question."
	if schema := (draft.Any{Value: documents[0].Root.Value()}).Get("input_schema"); !schema.Empty() {
		input = b.Sample("", schema)
	}
	args := []string{"--input-json", string(value.JSON(input)), "--session", "one"}
	if strings.Contains(text, "run.files") {
		args = append(args, "--file", b.File("notes.txt", "The text of a file."))
	}
	return args
}
