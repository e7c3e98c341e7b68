package flow

import (
	"math/big"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// Guards reports whether n applies a guardrail: itself, as an agent, or anywhere in its loop body or subflow.
func (n *Node) Guards() bool { return n.guards }

// Writes reports whether n may bring in text of its own, as a model or a service does, and not only rearrange what it reads.
func (n *Node) Writes() bool {
	switch n.Kind {
	case "start", "guardrail", "confidence_score", "transform", "condition", "if_else", "filter", "router", "merge",
		"set", "reply", "wait", "approval", "calculator", "current_time", "task_visualization":
		return false
	default:
		return true
	}
}

// findGuards works out, for each node of a graph, which guardrails may yet refuse what it handles.
func findGuards(g *Graph) {
	var guards []*Node
	var writers, shared big.Int
	for _, n := range g.Nodes {
		if n.Body != nil {
			findGuards(n.Body)
		}
		if n.guards = n.appliesGuardrail(); n.guards {
			guards = append(guards, n)
		}
		if n.Writes() {
			writers.SetBit(&writers, n.order, 1)
		}
	}
	for _, n := range g.Nodes {
		n.AfterWriter = shared.And(&writers, &n.finished).Sign() != 0
		for around := n.Cycle; around != nil && !n.AfterWriter; around = around.Parent {
			n.AfterWriter = shared.And(&writers, &around.members).Sign() != 0
		}
		for _, guard := range guards {
			if guard != n && n.finished.Bit(guard.order) == 0 {
				n.OpenGuards = append(n.OpenGuards, guard)
			}
		}
	}
}

func (n *Node) appliesGuardrail() bool {
	inner := n.Body
	if child := n.Links["flow"]; child != nil && child.Flow != nil {
		inner = child.Flow.Graph
	}
	return n.Kind == "guardrail" || n.Kind == "confidence_score" || len(n.Spec.GetAgent().GetGuardrails()) > 0 ||
		inner != nil && slices.ContainsFunc(inner.Nodes, (*Node).Guards)
}

// BlockedMessage is the default of a guardrail's blocked_message, and what an agent's guardrails give.
func BlockedMessage() string {
	var defaults flowv1.Guardrail
	fillDefaults(defaults.ProtoReflect())
	return defaults.GetBlockedMessage()
}

// EachName visits the names of models and connections in a document as they are written, with what each is linked to, if anything.
func (u *Unit) EachName(visit func(kind, name string, linked *Unit)) {
	eachString(u.Document.ProtoReflect(), "", func(f field, path, text string) {
		if kind := f.info.GetRefersTo(); kind == KindModel || kind == KindConnection {
			visit(kind, text, u.Links[path])
		}
	})
}
