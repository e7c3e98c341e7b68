package flow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// toolName matches the names that every provider accepts for a function.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Tool is a compiled tool.
type Tool struct {
	Name, Description string
	// Parameters describes the object of its arguments; nil if it takes none.
	Parameters *schema.Schema
	// Subject names the argument that arrives at the node. Without one, the whole object does.
	Subject string
	// RequiresApproval gates each call, and ExpiresAfter, unless it is zero, rejects one that nobody approves.
	RequiresApproval bool
	ExpiresAfter     time.Duration
	Node             *Node
}

// surroundings is what a node that stands in an agent or a tool can read beside the built-in keys.
type surroundings struct {
	// host is the node of the flow that it stands in, if any.
	host *Node
	// inline says that the fields of its kind stand in its own mapping, as an agent's do.
	inline bool
	locals []string
	// arguments lists what a tool takes, and parameters, if set, describes them.
	arguments  []string
	parameters *schema.Schema
	// anyArgument says that the arguments cannot be known.
	anyArgument bool
}

func (s *surroundings) checkArgument(path []string) error {
	switch {
	case len(path) == 0 || s.anyArgument:
		return nil
	case len(s.arguments) == 0:
		return errors.New("the tool takes no arguments; declare " + fault.Quote(path[0]) + " under the properties of parameters")
	case !slices.Contains(s.arguments, path[0]):
		return fmt.Errorf("the tool has no argument %s%s", fault.Quote(path[0]), suggest.HintOrList(path[0], s.arguments))
	case s.parameters != nil:
		return s.parameters.CheckPath("args", path)
	default:
		return nil
	}
}

// compileWithin compiles a node that is no part of the graph.
func (c *compiler) compileWithin(n *Node) *Node {
	if n.Graph = c.flow.Graph; n.around.host != nil {
		n.Slot = n.around.host.Slot
	}
	c.declareKind(n)
	c.compileFields(n)
	c.checkKind(n)
	return n
}

// compileTool compiles the tool at path, which is called name unless that is empty. After a fault it may lack its node.
func (c *compiler) compileTool(host *Node, path, name string, spec, written *flowv1.Tool) *Tool {
	if name != "" && !toolName.MatchString(name) {
		c.report(join(path, "name"), "models cannot call a tool named %s; use up to 64 of A-Z, a-z, 0-9, _ and -", fault.Quote(name))
	}
	c.checkExpiry(path, spec.GetRequiresApproval(), spec.GetExpiresAfter() != nil)
	if spec.GetNode().GetOnError() == "branch" {
		c.report(join(path, "on_error"), "a tool has no edges, so it takes no on_error: branch")
	}
	tool := &Tool{Name: name, Description: spec.GetDescription(), RequiresApproval: spec.GetRequiresApproval(), ExpiresAfter: spec.GetExpiresAfter().AsDuration()}
	kind := kindOf(spec.GetNode())
	if kind == nil {
		return c.usedTool(path, tool, spec)
	}
	kindName := string(kind.Name())
	switch tool.Name = cmp.Or(name, kindName); {
	case spec.GetUse() != "":
		c.report(join(path, "use"), "use and %s cannot stand together; keep one", kindName)
	case kindInfo(kind).GetGraphOnly():
		c.report(join(path, kindName), "%s has a meaning only in a flow's graph; put it in a flow, and make that a tool with subflow", kindName)
	default:
		n := &Node{Name: tool.Name, Spec: spec.GetNode(), written: written.GetNode(), path: path, around: c.argumentsOf(path, tool, written)}
		n.around.host = host
		tool.Node = c.compileWithin(n)
		tool.Description = cmp.Or(tool.Description, n.Spec.GetAgent().GetDescription(), c.links[join(path, "subflow.flow")].description(), kindInfo(kind).GetToolDescription())
	}
	return tool
}

func (u *Unit) description() string {
	if u == nil {
		return ""
	}
	return u.Document.GetFlow().GetDescription()
}

// usedTool completes a tool from the document that it names. Either of the two can ask for approval.
func (c *compiler) usedTool(path string, tool *Tool, spec *flowv1.Tool) *Tool {
	used, _ := SplitRef(spec.GetUse())
	if spec.GetUse() == "" && !c.doc.broken[join(path, unknownField)] && !c.doc.broken[join(path, "use")] {
		c.report(path, "a tool needs a node kind, such as http: or calculator: {}, or use: with the name of a tool")
	} else if spec.GetUse() != "" && spec.GetParameters() != "" {
		c.report(join(path, "parameters"), "parameters cannot stand together with use; the tool %s has its own", fault.Quote(used))
	}
	if node := spec.GetNode(); spec.GetUse() != "" && (node.GetMaxRetries() > 0 || node.GetTimeout() != nil || node.GetAtMostOnce() || node.GetOnError() != "stop") {
		c.report(join(path, "use"), "error settings cannot stand together with use; give them to the tool %s", fault.Quote(used))
	}
	tool.Name = cmp.Or(tool.Name, used)
	if unit := c.links[join(path, "use")]; unit != nil && unit.Tool.Node != nil {
		renamed := *unit.Tool.Node
		renamed.Name = tool.Name
		tool.Node, tool.Parameters, tool.Subject = &renamed, unit.Tool.Parameters, unit.Tool.Subject
		tool.Description, tool.ExpiresAfter = cmp.Or(tool.Description, unit.Tool.Description), cmp.Or(tool.ExpiresAfter, unit.Tool.ExpiresAfter)
		tool.RequiresApproval = tool.RequiresApproval || unit.Tool.RequiresApproval
	}
	return tool
}

func (r *reporter) checkExpiry(path string, gated, expires bool) {
	if expires && !gated && !r.doc.broken[join(path, "requires_approval")] {
		r.report(join(path, "expires_after"), "expires_after counts only with requires_approval: true")
	}
}

// argumentsOf works out what a tool takes: its parameters, or without them the subject that its author left unset.
func (c *compiler) argumentsOf(path string, tool *Tool, written *flowv1.Tool) surroundings {
	around, node, at := surroundings{locals: []string{"args"}}, written.GetNode(), join(path, "parameters")
	subject := kindInfo(kindOf(node)).GetToolArgument()
	eachString(node.ProtoReflect().Get(kindOf(node)).Message(), "", func(_ field, field, _ string) {
		if field == subject.GetName() || field == "file" && node.GetLoadDocument() != nil {
			subject = nil
		}
	})
	if takesNoSource(node) {
		subject = nil
	}
	only := func(name, property string) string {
		return fmt.Sprintf(`{"type":"object","properties":{%q:%s},"required":[%[1]q]}`, name, property)
	}
	switch child := c.links[join(path, "subflow.flow")]; {
	case written.GetParameters() != "" || c.doc.broken[at]:
		tool.Parameters = c.compileSchema(at, written.GetParameters())
		if around.anyArgument = tool.Parameters == nil; !around.anyArgument && cmp.Or(tool.Parameters.Type(), "object") != "object" {
			c.report(at, "parameters must describe an object, not the type %s", tool.Parameters.Type())
			around.anyArgument = true
		}
	case subject != nil:
		tool.Parameters = c.compileSchema(at, only(subject.GetName(), fmt.Sprintf(`{"type":"string","description":%s}`, value.JSON(subject.GetDescription()))))
	case node.GetSubflow() == nil || node.GetSubflow().GetInput() != "":
	case child == nil:
		around.anyArgument = true
	case child.Flow.Input != nil && cmp.Or(child.Flow.Input.Type(), "object") != "object":
		tool.Parameters, tool.Subject = c.compileSchema(at, only("input", child.Flow.Input.JSON)), "input"
	default:
		tool.Parameters = child.Flow.Input
	}
	if around.parameters = tool.Parameters; tool.Parameters != nil {
		around.arguments = tool.Parameters.Fields()
	}
	if subject != nil && slices.Contains(around.arguments, subject.GetName()) {
		tool.Subject = subject.GetName()
	}
	return around
}
