package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Flowchart is what the Mermaid library makes of a diagram.
type Flowchart struct {
	// Nodes has each node's label as a reader sees it, by id, with "\n" for a line break.
	Nodes map[string]string
	// Edges has "FROM>TO" for each arrow, followed by a space and its label if it has one.
	Edges []string
	// Groups has the subgraphs' labels.
	Groups []string
}

// ParseMermaid reads a flowchart with the real library. The error holds the library's complaint.
func ParseMermaid(t testing.TB, source string) (chart Flowchart, err error) {
	t.Helper()
	node, modules := Program(t, "node"), cachePath("mermaid", "node_modules")
	if _, err := os.Stat(filepath.Join(modules, "mermaid")); err != nil {
		require(t, &MissingError{Name: "mermaid"})
	}
	cmd := exec.CommandContext(t.Context(), node, filepath.Join(Root(), "internal", "testenv", "testdata", "mermaid.mjs"), modules)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &complaint
	out, err := cmd.Output()
	if err != nil {
		return chart, fmt.Errorf("%w: %s", err, &complaint)
	}
	err = json.Unmarshal(out, &chart)
	return chart, err
}
