package taskview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
)

// longestLine keeps a box readable.
const longestLine = 120

var colours = map[string]string{"succeeded": "#d4edda", "failed": "#f8d7da", "skipped": "#e2e3e5", "pending": "#fff3cd"}

// Mermaid is a flowchart with an arrow to each task from those that it needs. In a tree, those arrows are dotted,
// and plain ones lead from a goal to its parts.
func (p *Plan) Mermaid() string {
	lines, places := []string{"flowchart TD"}, map[string]int{}
	for i, t := range p.tasks {
		if _, taken := places[t.id]; !taken {
			places[t.id] = i
		}
		label := joinSet("<br/>", labelLine(t.title), labelLine(joinSet(", ", t.status, cmp.Or(t.agent, t.capability))), labelLine(cmp.Or(t.failure, t.result)))
		lines = append(lines, fmt.Sprintf(`  t%d["%s"]`, i, label))
		if colour, known := colours[t.status]; known {
			lines = append(lines, fmt.Sprintf("  style t%d fill:%s,color:#000", i, colour))
		}
	}
	arrow := "-->"
	if p.tree {
		arrow = "-.->"
	}
	for i, t := range p.tasks {
		if t.parent >= 0 {
			lines = append(lines, fmt.Sprintf("  t%d --> t%d", t.parent, i))
		}
		for _, id := range t.dependsOn {
			if from, known := places[id]; known {
				lines = append(lines, fmt.Sprintf("  t%d %s t%d", from, arrow, i))
			}
		}
	}
	return strings.Join(lines, "\n")
}

func labelLine(text string) string { return flow.MermaidText(fault.Clip(oneLine(text), longestLine)) }
