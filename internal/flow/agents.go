package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

const kindAgent = "agent"

// namedAgent is one of a flow's own agents. It is compiled when it is first needed, since agents may use each other.
type namedAgent struct {
	index int
	begun bool
	node  *Node
}

func (c *compiler) declareAgents() {
	c.agents = map[string]*namedAgent{}
	var names []string
	for i, spec := range c.spec.GetAgents() {
		name := norm.NFC.String(spec.GetName())
		if c.agents[name] != nil {
			c.report(join(join("agents", i), "name"), "another agent has this name")
			continue
		}
		c.agents[name], names = &namedAgent{index: i}, append(names, name)
	}
	for _, name := range names {
		c.agentNamed("", name)
	}
}

// agentNamed returns the agent that the field at path names, or nil after a fault.
func (c *compiler) agentNamed(path, name string) *Node {
	own := c.agents[norm.NFC.String(name)]
	switch {
	case own == nil && c.links[path] != nil:
		return c.links[path].Agent
	case own == nil:
		return nil
	case !own.begun:
		own.begun = true
		alone := outsideFlows(c.reporter, c.links)
		alone.spec, alone.written, alone.agents, alone.flow.Input = c.spec, c.written, c.agents, c.flow.Input
		own.node = alone.compileAgent(join("agents", own.index), name, c.spec.GetAgents()[own.index].GetAgent(), c.written.GetAgents()[own.index].GetAgent())
	case own.node == nil:
		c.report(path, "agents may not use each other in a circle, and %s leads here", fault.Quote(name))
	}
	return own.node
}

// compileAgent compiles an agent whose fields stand at path.
func (c *compiler) compileAgent(path, name string, spec, written *flowv1.Agent) *Node {
	asNode := func(a *flowv1.Agent) *flowv1.Node {
		return &flowv1.Node{OnError: "stop", Kind: &flowv1.Node_Agent{Agent: cmp.Or(a, &flowv1.Agent{})}}
	}
	return c.compileWithin(&Node{Name: name, Spec: asNode(spec), written: asNode(written), path: path, around: surroundings{inline: true}})
}

func (c *compiler) declareAgent(n *Node, agent *flowv1.Agent) {
	c.declareAnswer(n, agent.GetChat().GetOutputFields(), agent.GetChat().GetOutputSchema())
	if agent.GetUse() == "" {
		return
	}
	if n.uses = c.agentNamed(n.kindPath("use"), agent.GetUse()); n.uses == nil {
		n.anyKey = true
	} else if n.Schema == nil && n.uses.Schema != nil {
		n.Schema = n.uses.Schema
		n.addKeys(n.Schema.Fields()...)
	}
}

func (c *compiler) checkAgent(n *Node, agent *flowv1.Agent) {
	if agent.GetUse() != "" {
		c.adopt(n)
		return
	}
	tools := c.compileTools(n, agent.GetTools(), n.written.GetAgent().GetTools())
	for i, retriever := range agent.GetRetrievers() {
		c.checkExpiry(n.kindPath(join("retrievers", i)), retriever.GetRequiresApproval(), retriever.GetExpiresAfter() != nil)
	}
	named := map[string]bool{}
	for i, skill := range agent.GetSkills() {
		path := n.kindPath(join("skills", i))
		if named[skill.GetName()] {
			c.report(join(path, "name"), "another skill has this name")
		}
		if named[skill.GetName()] = true; !c.doc.broken[n.kindPath("tools")] {
			c.checkEnabled(join(path, "enables_tools"), skill.GetEnablesTools(), tools, n.Tools)
		}
	}
	c.checkMemory(n, "memory.", agent.GetMemory())
}

// adopt makes n the agent that it uses, with the fields of model that n sets itself in place of that one's.
func (c *compiler) adopt(n *Node) {
	own, written := n.Spec.GetAgent(), n.written.GetAgent()
	written.ProtoReflect().Range(func(f protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if f.Name() != "use" && f.Name() != "chat" && f.Name() != "description" {
			c.report(n.kindPath(string(f.Name())), "%s cannot stand together with use; give it to the agent %s", f.Name(), fault.Quote(own.GetUse()))
		}
		return true
	})
	if n.uses == nil {
		return
	}
	agent, fields, links := proto.CloneOf(n.uses.Spec.GetAgent()), maps.Clone(n.uses.Fields), maps.Clone(n.uses.Links)
	agent.Description = cmp.Or(own.GetDescription(), agent.GetDescription())
	written.GetChat().ProtoReflect().Range(func(f protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		agent.GetChat().ProtoReflect().Set(f, own.GetChat().ProtoReflect().Get(f))
		replaceField(fields, n.Fields, string(f.Name()))
		replaceField(links, n.Links, string(f.Name()))
		return true
	})
	n.Spec.Kind, n.Fields, n.Links, n.Tools = &flowv1.Node_Agent{Agent: agent}, fields, links, n.uses.Tools
	n.Session = append(n.Session, n.uses.Session...)
}

// replaceField replaces what lies at or under a field's path.
func replaceField[V any](in, from map[string]V, field string) {
	under := func(path string, _ V) bool { return path == field || strings.HasPrefix(path, field+".") }
	maps.DeleteFunc(in, under)
	for path, v := range from {
		if under(path, v) {
			in[path] = v
		}
	}
}

// compileTools returns the tools' names. That of a tool which could not be read is empty.
func (c *compiler) compileTools(n *Node, tools, written []*flowv1.Tool) (names []string) {
	first := map[string]string{}
	for i, spec := range tools {
		path := n.kindPath(join("tools", i))
		tool := c.compileTool(cmp.Or(n.around.host, n), path, spec.GetName(), spec, written[i])
		name := tool.Name
		if n.Tools = append(n.Tools, tool); c.doc.broken[join(path, "name")] {
			name = ""
		}
		if tool.IsServer() { // No model sees its name, so it may share it.
			names = append(names, name)
		} else if earlier, repeated := first[name]; repeated && name != "" {
			c.report(join(path, "name"), "the tool on line %d is called %s too; give one another name", c.doc.place(earlier).Line, fault.Quote(name))
		} else {
			names, first[name] = append(names, name), path
		}
	}
	return names
}

func (r *reporter) checkEnabled(path string, enabled, tools []string, compiled []*Tool) {
	if slices.Contains(tools, "") {
		return
	}
	for i, name := range enabled {
		if !r.full() && !slices.Contains(tools, name) && !mayServe(compiled, name) {
			r.report(join(path, i), "the agent has no tool %s%s", fault.Quote(name), suggest.HintOrList(name, tools))
		}
	}
}
