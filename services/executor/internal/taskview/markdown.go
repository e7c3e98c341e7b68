package taskview

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~$]")
	backticks = regexp.MustCompile("`+")
)

// Markdown is a table for a graph and an indented list for a tree, followed by a block for each result and error.
func (p *Plan) Markdown() string {
	var out strings.Builder
	if p.tree {
		p.writeList(&out)
	} else {
		p.writeTable(&out)
	}
	for _, t := range p.tasks {
		for _, block := range [][2]string{{"Result", t.result}, {"Error", t.failure}} {
			if block[1] != "" {
				fmt.Fprintf(&out, "\n### %s of %s\n\n%s\n", block[0], escape(joinSet(": ", t.id, t.title)), fenced(block[1]))
			}
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (p *Plan) writeTable(out *strings.Builder) {
	if goal := oneLine(p.goal); goal != "" {
		fmt.Fprintf(out, "## %s\n\n", escape(goal))
	}
	out.WriteString("| ID | Task | Capability | Complexity | Depends on | Status | Agent | Attempts |\n|---|---|---|---|---|---|---|---|\n")
	counts := map[string]int{}
	for _, t := range p.tasks {
		counts[t.status]++
		for _, cell := range []string{t.id, joinSet(": ", t.title, t.detail()), t.capability, t.complexity, strings.Join(t.dependsOn, ", "), t.status, t.agent, t.attempts} {
			fmt.Fprintf(out, "| %s ", escape(cell))
		}
		out.WriteString("|\n")
	}
	fmt.Fprintf(out, "\n%d of %d succeeded", counts["succeeded"], len(p.tasks))
	for _, status := range []string{"failed", "skipped", "pending"} {
		if counts[status] > 0 {
			fmt.Fprintf(out, ", %d %s", counts[status], status)
		}
	}
	out.WriteString(".\n")
}

func (p *Plan) writeList(out *strings.Builder) {
	for _, t := range p.tasks {
		line, after := "**"+escape(t.title)+"**", ""
		if len(t.dependsOn) > 0 {
			after = "after " + strings.Join(t.dependsOn, ", ")
		}
		if facts := joinSet("; ", t.id, t.capability, t.complexity, after, t.status, t.agent); facts != "" {
			line += " (" + escape(facts) + ")"
		}
		fmt.Fprintf(out, "%s- %s\n", strings.Repeat("  ", t.depth), joinSet(": ", line, escape(t.detail())))
	}
}

// detail is the description, unless the title has said it.
func (t task) detail() string {
	if t.description == t.title {
		return ""
	}
	return t.description
}

// escape is for a text without line breaks that does not start its line.
func escape(text string) string { return markup.ReplaceAllString(text, `\$0`) }

// fenced puts text in a code block that nothing in it can close.
func fenced(text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + strings.TrimRight(text, "\r\n") + "\n" + fence
}
