package flow

import (
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

func (r *reporter) checkAgent(agent, written *flowv1.AgentDefinition, links map[string]*Unit) {
	asNode := func(a *flowv1.AgentDefinition) *flowv1.Node {
		return &flowv1.Node{Kind: &flowv1.Node_Model{Model: a.GetChat()}}
	}
	around := &surroundings{inline: true, locals: []string{"tools", "agent_scratchpad"}}
	b := r.checkAlone("", asNode(agent), asNode(written), around, links)
	around.locals = nil

	tools := r.checkTools(agent.GetTools(), written.GetTools(), links)
	for i, retriever := range agent.GetRetrievers() {
		path := join("retrievers", i)
		b.compileStrings(retriever.ProtoReflect(), path)
		r.checkExpiry(path, retriever.GetRequiresApproval(), retriever.GetExpiresAfter() != nil)
	}
	named := map[string]bool{}
	for i, skill := range agent.GetSkills() {
		path := join("skills", i)
		b.compileStrings(skill.ProtoReflect(), path)
		if named[skill.GetName()] {
			r.report(join(path, "name"), "another skill has this name")
		}
		named[skill.GetName()] = true
		r.checkEnabled(join(path, "enables_tools"), skill.GetEnablesTools(), tools)
	}
	memory := agent.GetMemory()
	b.compileStrings(memory.ProtoReflect(), "memory")
	if store := memory.GetStore(); (store == "postgres" || store == "redis") && memory.GetConnection() == "" {
		r.report("memory.connection", "the store %s needs a connection", store)
	}
}

// checkTools returns the tools' names. That of a tool which could not be read is empty.
func (r *reporter) checkTools(tools, written []*flowv1.Tool, links map[string]*Unit) []string {
	var names []string
	first := map[string]string{}
	for i, tool := range tools {
		path := join("tools", i)
		name := r.checkTool(path, tool.GetName(), tool, written[i], links)
		if r.doc.broken[join(path, "name")] {
			name = ""
		}
		if earlier, repeated := first[name]; repeated && name != "" {
			r.report(join(path, "name"), "the tool on line %d is called %s too; give one another name", r.doc.place(earlier).Line, fault.Quote(name))
		} else {
			names, first[name] = append(names, name), path
		}
	}
	return names
}

func (r *reporter) checkEnabled(path string, enabled, tools []string) {
	if r.doc.broken["tools"] || slices.Contains(tools, "") {
		return
	}
	for i, name := range enabled {
		if !r.full() && !slices.Contains(tools, name) {
			r.report(join(path, i), "the agent has no tool %s%s", fault.Quote(name), suggest.HintOrList(name, tools))
		}
	}
}
