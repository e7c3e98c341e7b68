package flow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// toolName matches the names that every provider accepts for a function.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// surroundings is what a node outside any flow can read beside the built-in keys.
type surroundings struct {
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

// checkAlone applies the rules of a node's kind to one that stands outside any flow, and returns its binder.
func (r *reporter) checkAlone(path string, spec, written *flowv1.Node, around *surroundings, links map[string]*Unit) *binder {
	c := &compiler{reporter: r, links: links, flow: &Flow{Graph: &Graph{}}, sessionVariables: map[string]bool{}, alone: around}
	n := &Node{Spec: spec, written: written, path: path, Graph: c.flow.Graph}
	c.declareKind(n)
	c.compileFields(n)
	c.checkKind(n)
	return &binder{compiler: c, reader: n}
}

// checkTool checks the tool at path, which is called name unless that is empty. It returns the name that a model sees.
func (r *reporter) checkTool(path, name string, tool, written *flowv1.Tool, links map[string]*Unit) string {
	if name != "" && !toolName.MatchString(name) {
		r.report(join(path, "name"), "models cannot call a tool named %s; use up to 64 of A-Z, a-z, 0-9, _ and -", fault.Quote(name))
	}
	r.checkExpiry(path, tool.GetRequiresApproval(), tool.GetExpiresAfter() != nil)
	if tool.GetNode().GetOnError() == "branch" {
		r.report(join(path, "on_error"), "a tool has no edges, so it takes no on_error: branch")
	}
	used, _ := SplitRef(tool.GetUse())
	kind := kindOf(tool.GetNode())
	if kind == nil {
		if tool.GetUse() == "" && !r.doc.broken[join(path, unknownField)] && !r.doc.broken[join(path, "use")] {
			r.report(path, "a tool needs a node kind, such as http: or calculator: {}, or use: with the name of a tool")
		} else if tool.GetUse() != "" && tool.GetParameters() != "" {
			r.report(join(path, "parameters"), "parameters cannot stand together with use; the tool %s has its own", fault.Quote(used))
		}
		return cmp.Or(name, used)
	}
	switch kindName := string(kind.Name()); {
	case tool.GetUse() != "":
		r.report(join(path, "use"), "use and %s cannot stand together; keep one", kindName)
	case kindName == "start" || kindName == "output" || kindName == "loop":
		r.report(join(path, kindName), "%s has a meaning only in a flow's graph; put it in a flow, and make that a tool with subflow", kindName)
	default:
		r.checkAlone(path, tool.GetNode(), written.GetNode(), r.argumentsOf(path, written, links), links)
	}
	return cmp.Or(name, string(kind.Name()))
}

func (r *reporter) checkExpiry(path string, gated, expires bool) {
	if expires && !gated && !r.doc.broken[join(path, "requires_approval")] {
		r.report(join(path, "expires_after"), "expires_after counts only with requires_approval: true")
	}
}

// argumentsOf works out what a tool takes: its parameters, or without them the subject that its author left unset.
func (r *reporter) argumentsOf(path string, tool *flowv1.Tool, links map[string]*Unit) *surroundings {
	around, node, at := &surroundings{locals: []string{"args"}}, tool.GetNode(), join(path, "parameters")
	switch {
	case tool.GetParameters() != "" || r.doc.broken[at]:
		around.parameters = r.compileSchema(at, tool.GetParameters())
		if around.anyArgument = around.parameters == nil; !around.anyArgument && cmp.Or(around.parameters.Type(), "object") != "object" {
			r.report(at, "parameters must describe an object, not the type %s", around.parameters.Type())
			around.anyArgument = true
		}
	case node.GetCalculator() != nil && node.GetCalculator().Expression == nil:
		around.arguments = []string{"expression"}
	case node.GetModel() != nil && node.GetModel().Prompt == nil:
		around.arguments = []string{"prompt"}
	case node.GetSubflow() != nil && node.GetSubflow().GetInput() == "":
		child := links[join(path, "subflow.flow")]
		if around.anyArgument = child == nil; child != nil {
			around.parameters = child.Flow.Input
		}
	}
	if around.parameters != nil {
		around.arguments = around.parameters.Fields()
	}
	return around
}
