// Package langflow translates Langflow's exports. A component is known by its type and its settings; the Python source
// that it carries is never read.
package langflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// Matches reports whether export is a flow of Langflow's, or a project's list of them.
func Matches(export draft.Any) bool {
	return slices.ContainsFunc(flowsOf(export), func(flow draft.Any) bool {
		return flow.Get("data", "nodes").IsList() && flow.Get("data", "edges").IsList()
	})
}

func flowsOf(export draft.Any) []draft.Any {
	switch {
	case export.IsList():
		return export.List()
	case export.Get("flows").IsList():
		return export.Get("flows").List()
	case export.Get("viewport").IsObject() && export.Get("nodes", "0", "data", "node", "template").IsObject():
		return []draft.Any{{Value: draft.Fields("data", export)}} // A flow's data, saved alone.
	}
	return []draft.Any{export}
}

// Size counts the nodes and edges of an export.
func Size(export draft.Any) (nodes, edges int) {
	var count func(graph draft.Any)
	count = func(graph draft.Any) {
		edges += len(graph.Get("edges").List())
		for _, n := range graph.Get("nodes").List() {
			nodes++
			count(n.Get("data", "node", "flow", "data"))
		}
	}
	for _, flow := range flowsOf(export) {
		nodes++
		count(flow.Get("data"))
	}
	return nodes, edges
}

// project is the translation of one export.
type project struct {
	*draft.Draft
	// flowNames gives the name here of each flow of the export, by its name and by its id.
	flowNames map[string]string
	// knowledgeBases gives the name here of each collection.
	knowledgeBases map[string]string
}

// Convert translates an export that Matches.
func Convert(export draft.Any) (*draft.Draft, error) {
	flows := flowsOf(export)
	p := &project{
		Draft:     draft.New(flows[0].Get("name").String(), flows[0].Get("description").String()),
		flowNames: map[string]string{}, knowledgeBases: map[string]string{},
	}
	p.recordSecrets(export)
	targets := []*draft.Flow{p.Flow}
	for _, flow := range flows[1:] {
		targets = append(targets, p.Subflow(flow.Get("name").String(), flow.Get("description").String()))
	}
	for i, flow := range flows {
		p.flowNames[flow.Get("name").String()], p.flowNames[flow.Get("id").String()] = targets[i].Name, targets[i].Name
	}
	delete(p.flowNames, "")
	for i, flow := range flows {
		if err := p.convertFlow(flow.Get("data"), targets[i]); err != nil {
			return nil, fmt.Errorf("the Langflow flow %s %w", fault.Quote(targets[i].Name), err)
		}
	}
	return p.Draft, nil
}

func (p *project) convertFlow(graph draft.Any, target *draft.Flow) error {
	r := &reader{project: p, flow: target, byID: map[string]*component{}, groups: map[string]draft.Any{}}
	r.readNodes(graph)
	if len(r.components) == 0 {
		return errors.New("has no components")
	}
	r.readEdges(graph)
	main, others := split(r.components)
	p.build(target, main)
	for _, part := range others {
		last := part[len(part)-1]
		flow := p.Subflow(target.Name+" "+last.title, "")
		p.Note("The part with %s has no wire to an output, and Langflow runs it only on request. It is the flow %s: apply the file, then run that by name.", last.title, flow.Name)
		p.build(flow, part)
	}
	for _, c := range r.components {
		c.account()
	}
	return nil
}

// split parts the steps into those that a run of the flow executes, and the groups that have no wire to any of them.
// A lone component beside others is in neither.
func split(components []*component) (main []*component, others [][]*component) {
	neighbours := map[*component][]*component{}
	for _, c := range components {
		if c.isStep() {
			for _, w := range c.feeds() {
				neighbours[c], neighbours[w.from] = append(neighbours[c], w.from), append(neighbours[w.from], c)
			}
		}
	}
	seen := map[*component]bool{}
	var lone []*component
	for _, first := range components {
		if seen[first] || !first.isStep() {
			continue
		}
		members := reach([]*component{first}, func(c *component) []*component { return neighbours[c] })
		part := slices.DeleteFunc(slices.Clone(components), func(c *component) bool { return !members[c] })
		for _, c := range part {
			seen[c] = true
		}
		switch {
		case slices.ContainsFunc(part, func(c *component) bool { return c.isOutput() || c.isInput() && len(part) > 1 }):
			main = append(main, part...)
		case len(part) == 1 && len(first.in) == 0:
			lone = append(lone, first)
		default:
			others = append(others, part)
		}
	}
	switch {
	case len(main) > 0:
		return main, others
	case len(others) > 0:
		return others[0], others[1:]
	}
	return lone, nil
}

// reach returns all that next leads to from some components, those included.
func reach(from []*component, next func(*component) []*component) map[*component]bool {
	found, queue := map[*component]bool{}, slices.Clone(from)
	for len(queue) > 0 {
		c := queue[0]
		if queue = queue[1:]; !found[c] {
			found[c], queue = true, append(queue, next(c)...)
		}
	}
	return found
}

// account reports what the translation of a component has not mentioned.
func (c *component) account() {
	switch {
	case !c.used && len(c.in)+len(c.out) == 0:
		c.entry.Differs("It is wired to nothing, and was left out.")
	case !c.used:
		c.entry.Differs("Nothing that was carried over uses it, and it was left out.")
	case c.entry.Fidelity != draft.Unsupported:
		for _, w := range c.in {
			if !c.read[w.field] && w.field != "tool_placeholder" {
				c.entry.Differs("The wire from %s to its field %s has no effect.", w.from.title, cmp.Or(w.field, "without a name"))
			}
		}
	}
	if c.node.Get("edited").Bool() {
		c.entry.Differs("Its code was edited in Langflow. The edit is not carried over: only the stock component is known.")
	}
}
