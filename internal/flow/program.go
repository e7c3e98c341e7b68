package flow

import (
	"math/big"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/compare"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
)

// The ports that code refers to.
const (
	// PortOut is the port of a kind that has only one.
	PortOut   = "out"
	PortError = "error"
	PortItem  = "item"
	PortDone  = "done"
)

// Unit is one compiled document of a bundle. Nothing in it changes, so runs share it.
type Unit struct {
	// Document has its defaults filled in.
	Document *flowv1.Document
	Revision int32
	// ConnectionRef is the reference under which the registry holds a connection.
	ConnectionRef string
	// Links holds the documents that its fields name, by the paths of those fields.
	Links map[string]*Unit
	// Each of these is nil for other kinds of document.
	Flow  *Flow
	Agent *Node
	Tool  *Tool
}

// Flow is a compiled flow.
type Flow struct {
	Name string
	// Input is nil without an input_schema.
	Input     *schema.Schema
	MaxPasses int
	Graph     *Graph
	// SessionDefaults is nil without session_defaults.
	SessionDefaults *value.Object
	// Nodes holds every node, those of loop bodies too, in file order.
	Nodes []*Node
	// AuthorRole is the bundle's, and is set only for its first flow.
	AuthorRole string
}

// Graph is the nodes that share one state: those of a flow, or of one loop's body.
type Graph struct {
	Nodes  []*Node
	Cycles []*Cycle
	// Edges is how many edges there are, those that enter a body and come back from it included.
	Edges int
	// Start is nil in a body.
	Start *Node
	// Outputs holds the output nodes that give a value, in file order.
	Outputs []*Node
	// Loop is the node whose body this is. Entries leave its port item, and Returns come back to it.
	Loop             *Node
	Entries, Returns []*Edge
}

// Cycle is all the back edges to one head, and the nodes that run in each of their passes.
type Cycle struct {
	// Slot is its position in its graph's Cycles.
	Slot   int
	Head   *Node
	Parent *Cycle
	// Nodes holds its nodes, those of the cycles within it too.
	Nodes []*Node
	// Parts is how many nodes and cycles lie directly in it.
	Parts       int
	Back, Exits []*Edge

	// leadsBack holds the nodes from which a path leads to a back edge.
	leadsBack map[*Node]bool
	// members is the same nodes, as a bit for each at its order.
	members big.Int
}

// Contains reports whether n is in c, at any depth. The nil cycle stands for the whole graph.
func (c *Cycle) Contains(n *Node) bool {
	for around := n.Cycle; around != c; around = around.Parent {
		if around == nil {
			return false
		}
	}
	return true
}

// Edge is a compiled edge.
type Edge struct {
	// Slot is its position among its graph's edges, which are in file order.
	Slot     int
	From, To *Node
	Port     string
	// Back is true for an edge to a cycle's head or, from its body, to a loop.
	Back bool
	// Within is the innermost cycle that holds both ends. The edge ends when the part of that cycle which holds its source does.
	Within *Cycle

	path string
}

// Node is a compiled node.
type Node struct {
	Name, Kind string
	// Spec has its defaults filled in.
	Spec *flowv1.Node
	// Slot is its position in its graph's Nodes.
	Slot  int
	Graph *Graph
	// Cycle is the innermost one that it is in, if any.
	Cycle *Cycle
	// Ports starts with the first port. SafePort is empty where there is none.
	Ports    []string
	SafePort string
	// In holds the edges that it waits for, which no back edge is. Out leaves out a loop's port item.
	In, Out []*Edge
	// Body is a loop's.
	Body *Graph
	// Relays holds the paths by which its text can reach an output unchanged and past no gate.
	Relays [][]*Edge
	// OpenGuards holds the nodes of its graph that apply a guardrail and are not sure to be over when it runs.
	OpenGuards []*Node
	// AfterWriter says that it can read a node that Writes.
	AfterWriter bool
	// Session names the session variables that it reads; the empty name stands for all.
	Session []string

	// Fields holds what the kind's fields compile to, by their paths within the kind, such as "routes.0.value".
	Fields map[string]expr.Expr
	// Tests holds the comparisons whose values are literal, by the paths of those values.
	Tests map[string]compare.Test
	// Links holds the documents that its fields name.
	Links map[string]*Unit
	// Schema describes a structured answer or an approval's form.
	Schema       *schema.Schema
	DefaultValue value.Value
	// CapPort is the port that an if_else takes once capped; empty if it never is.
	CapPort string
	// Tools is an agent's. One that uses another has that one's settings, fields and tools as its own.
	Tools []*Tool
	// Workers holds the agents that it plans for or gives work to.
	Workers []*Worker

	guards bool
	around surroundings
	// uses is the agent that it names.
	uses *Node

	// path is where the node is written, and fieldsPath where the fields of its kind are.
	path, fieldsPath string
	written          *flowv1.Node
	keys             []string
	hasKey           map[string]bool
	// anyKey and anyPort say that a fault, which has been reported, keeps its keys or ports from being known.
	anyKey, anyPort bool
	// into and from hold every edge, whatever its graph.
	into, from []*Edge
	dominator  *Node
	// order is the node's position in a reverse postorder from the start, from 1; 0 if it cannot be reached.
	order int
	// finished has a bit, at its order, for each node of the same graph that has run or been skipped when this one runs.
	finished big.Int
}

// Heads reports whether n is the head of its cycle.
func (n *Node) Heads() bool { return n.Cycle != nil && n.Cycle.Head == n }

// Leads reports whether port has an edge.
func (n *Node) Leads(port string) bool {
	for _, e := range n.from {
		if e.Port == port {
			return true
		}
	}
	return false
}
