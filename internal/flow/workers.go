package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
)

const keyTaskGraph, keyGoalTree = "task_graph", "goal_tree"

// Worker is an agent that a supervisor or an orchestrator gives work to.
type Worker struct {
	Description  string
	Capabilities []string
	// Node has the worker's name. Its task arrives as current_output.
	Node *Node
}

func (c *compiler) addWorkers(n *Node, names []string) {
	for i, name := range names {
		c.addWorker(n, join("agents", i), name, "")
	}
}

// staff gives an orchestrator its agents, or else a plain assistant on its model.
func (c *compiler) staff(n *Node, names []string, model string) {
	if c.addWorkers(n, names); len(names) == 0 {
		written, spec := &flowv1.Agent{}, &flowv1.Agent{Chat: &flowv1.Model{Model: model}}
		fillDefaults(spec.ProtoReflect())
		n.employ(outsideFlows(c.reporter, c.links).compileAgent(n.fieldsPath, "assistant", spec, written), "assistant", "")
	}
}

func (c *compiler) addWorker(n *Node, field, ref, description string) {
	agent := c.agentNamed(n.kindPath(field), ref)
	if agent == nil {
		return
	}
	name := norm.NFC.String(agent.Name)
	if slices.ContainsFunc(n.Workers, func(w *Worker) bool { return w.Node.Name == name }) {
		c.report(n.kindPath(field), "the agent %s is listed twice", fault.Quote(name))
	}
	n.employ(agent, name, description)
}

func (n *Node) employ(agent *Node, name, description string) {
	own, spec := *agent, agent.Spec.GetAgent()
	own.Name, own.Fields = name, maps.Clone(agent.Fields)
	if !strings.Contains(spec.GetChat().GetPrompt(), "current_output") { // It would never see its task.
		own.Fields["prompt"] = &expr.Ref{Source: expr.CurrentOutput}
	}
	if own.Fields["system_prompt"] == nil {
		own.Fields["system_prompt"] = expr.Constant{Value: "You are a helpful assistant."}
	}
	worker := &Worker{Description: cmp.Or(description, spec.GetDescription()), Node: &own}
	for _, tags := range spec.GetCapabilities() {
		for tag := range strings.SplitSeq(tags, ",") {
			if tag = strings.TrimSpace(tag); tag != "" {
				worker.Capabilities = append(worker.Capabilities, norm.NFC.String(tag))
			}
		}
	}
	n.Workers = append(n.Workers, worker)
}

// defaultTaskGraph binds an omitted field task_graph, of any kind, to the nearest node upstream that has a graph or a tree.
func (b *binder) defaultTaskGraph() {
	holder, kind := b.holder, kindOf(b.holder.Spec)
	field := kind.Message().Fields().ByName(keyTaskGraph)
	if field == nil || holder.Spec.ProtoReflect().Get(kind).Message().Has(field) {
		return
	}
	holder.Fields[keyTaskGraph] = &expr.Ref{Source: expr.CurrentOutput, Text: "current_output"}
	if !b.structured || b.miswired || b.reader.order == 0 || b.doc.unread(holder.kindPath(keyTaskGraph)) {
		return
	}
	for n := b.reader; n != nil; n = n.Graph.Loop {
		nearest, _ := n.predecessors()
		for _, other := range nearest {
			keys := []string{keyTaskGraph, keyGoalTree}
			if tree := other.Spec.GetHierarchicalDecomposer(); tree != nil && !tree.GetOutputAsTaskGraph() {
				slices.Reverse(keys)
			}
			for _, key := range keys {
				if ref, err := b.locate(other, key); err == nil && (other.HasKey(key) || other.anyKey) {
					ref.Text, holder.Fields[keyTaskGraph] = other.Name+"."+key, ref
					return
				}
			}
		}
	}
	b.report(holder.fieldsPath, "no node before it has a task_graph or goal_tree; add a task_decomposer, or set task_graph to a key such as input")
}
