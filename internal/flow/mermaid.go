package flow

import (
	"fmt"
	"strings"
	"unicode"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/limits"
)

// Mermaid draws a flow as a Mermaid flowchart, with each loop's body in a box and back edges dotted.
// It does not look up the documents that the flow names.
func Mermaid(d *Document, lim limits.Limits) (string, Faults) {
	if d.Kind != KindFlow {
		return "", Faults{d.Fault("only a flow has a graph, and this is of the kind " + d.Kind)}
	}
	r := &reporter{doc: d}
	compiled := compileUnit(&flowv1.Pinned{Document: d.Proto}, nil, r, lim.Nesting).Flow
	if len(r.faults) > 0 {
		return "", r.faults.Sorted()
	}
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	drawGraph(&out, compiled.Graph, "  ")
	for _, n := range compiled.Nodes {
		for _, e := range n.from {
			arrow := "-->"
			if e.Back {
				arrow = "-.->"
			}
			if e.Port != PortOut || n.Kind == "router" {
				arrow += `|"` + MermaidText(e.Port) + `"|`
			}
			fmt.Fprintf(&out, "  n%d %s n%d\n", n.order, arrow, e.To.order)
		}
	}
	return out.String(), nil
}

func drawGraph(out *strings.Builder, graph *Graph, indent string) {
	for _, n := range graph.Nodes {
		shape := `["%s"]`
		switch {
		case n.Kind == "start" || n.Kind == "output":
			shape = `(["%s"])`
		case n.Kind == "subflow":
			shape = `[["%s"]]`
		case n.isGate():
			shape = `{{"%s"}}`
		}
		fmt.Fprintf(out, "%sn%d"+shape+"\n", indent, n.order, MermaidText(n.Name)+"<br/>"+n.Kind)
		if n.Body != nil {
			fmt.Fprintf(out, "%ssubgraph body%d [\"each item of %s\"]\n", indent, n.order, MermaidText(n.Name))
			drawGraph(out, n.Body, indent+"  ")
			fmt.Fprintf(out, "%send\n", indent)
		}
	}
}

// MermaidText writes as entities whatever Mermaid or a page could take for syntax in a quoted label.
func MermaidText(text string) string {
	var out strings.Builder
	inWord := false
	for i, r := range text {
		plain := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		switch {
		case plain || strings.ContainsRune("?!,", r):
			out.WriteRune(r)
		// Labels are read as Markdown, where these two open a list or emphasis.
		case inWord && (r == '-' || r == '_'):
			out.WriteRune(r)
		// Mermaid takes any line with "direction LR" for a statement, even if that stands in quotes.
		case r == ' ' && i > 0 && !strings.HasSuffix(text[:i], "direction"):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
		inWord = plain
	}
	return out.String()
}
