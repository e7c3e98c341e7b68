package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	builtIn = []string{"input", "current_output", "error", "session", "run"}
	runKeys = []string{"id", "session_id", "files", "step_key"}
)

// binder binds the references of one node's fields.
type binder struct {
	*compiler
	// holder has the fields, and reader is its place in the graph. They differ for an agent's tool.
	holder, reader *Node
	locals         []string
	errorSlots     []expr.Slot
}

func (c *compiler) compileFields(n *Node) {
	b := &binder{compiler: c, holder: n, reader: cmp.Or(n.around.host, n)}
	n.Fields, n.Links = map[string]expr.Expr{}, map[string]*Unit{}
	if output := n.Spec.GetOutput(); output.GetAction() == "error" && output.Message == nil {
		n.Fields["error"] = b.nearestError()
	}
	b.defaultTaskGraph()
	eachString(n.Spec.ProtoReflect().Get(kindOf(n.Spec)).Message(), "", func(f field, path, text string) {
		if n.Kind == kindAgent && strings.HasPrefix(path, "tools.") {
			return // Each tool is a node of its own.
		}
		if linked := b.links[n.kindPath(path)]; linked != nil {
			n.Links[path] = linked
		}
		b.locals = slices.Concat(f.info.GetLocals(), n.around.locals)
		if n.Kind == kindAgent && (path == "prompt" || path == "system_prompt") {
			b.locals = append(b.locals, "tools", "agent_scratchpad")
		}
		var problems []expr.Problem
		switch f.info.GetSyntax() {
		case flowv1.Syntax_SYNTAX_TEXT:
			n.Fields[path], problems = expr.Text(text, b)
		case flowv1.Syntax_SYNTAX_KEY:
			n.Fields[path], problems = expr.Key(text, b)
		case flowv1.Syntax_SYNTAX_URL:
			n.Fields[path], problems = expr.URL(text, b)
		case flowv1.Syntax_SYNTAX_TEMPLATE:
			n.Fields[path], problems = expr.Template(text, b)
		case flowv1.Syntax_SYNTAX_STRUCTURED:
			written, _ := value.Parse([]byte(text)) // Decoding wrote it.
			n.Fields[path], problems = expr.Structured(written, b)
		}
		for _, problem := range problems {
			b.reportProblem(n.kindPath(path), problem)
			n.Fields[path] = &expr.Ref{} // What is left of it is no literal to check.
		}
	})
}

func (b *binder) isBuiltIn(name string) bool {
	return slices.Contains(builtIn, name) || slices.Contains(b.locals, name)
}

// Knows implements expr.Binder.
func (b *binder) Knows(name string) bool {
	return b.isBuiltIn(name) || b.byName[norm.NFC.String(name)] != nil
}

// Key implements expr.Binder.
func (b *binder) Key(parts []string) (*expr.Ref, error) {
	name, path := norm.NFC.String(parts[0]), parts[1:]
	n := b.byName[name]
	namesKey := n != nil && len(path) > 0 && (n.HasKey(path[0]) || n.anyKey)
	switch {
	case namesKey && b.isBuiltIn(name) && name != "run" && name != "error":
		return nil, fmt.Errorf("%s.%s may mean the built-in key or the node %s; rename the node", name, path[0], n)
	case namesKey:
		ref, err := b.nodeKey(n, path[0], path[1:])
		if err == nil {
			ref.Path = path[1:]
		}
		return ref, err
	case b.isBuiltIn(name):
		ref, err := b.builtIn(name, path)
		if err == nil {
			ref.Path = path
		}
		return ref, err
	case n != nil && len(path) == 0:
		return nil, fmt.Errorf("%s is a node; name one of its keys, as in {%s.output}", n, n.Name)
	case n != nil:
		return nil, fmt.Errorf("%s has no key %s%s", n, fault.Quote(path[0]), suggest.HintOrList(path[0], n.keys))
	case b.nameless && len(path) > 0:
		return &expr.Ref{}, nil
	}
	return nil, b.unknown(name, len(path) > 0)
}

func (b *binder) unknown(name string, dotted bool) error {
	if !b.mayHint() {
		return errors.New("no key " + fault.Quote(name))
	}
	if loop := b.reader.Graph.Loop; loop != nil && (name == "item" || name == "index") {
		return fmt.Errorf("no key %q; did you mean %q?", name, loop.Name+"."+name)
	}
	what, candidates := "key", slices.Concat(builtIn, b.locals)
	if dotted && len(b.byName) > 0 {
		what, candidates = "node", append(b.names(), candidates...)
	}
	hint := suggest.Hint(name, candidates)
	if hint == "" && !dotted {
		hint = fmt.Sprintf(`; a field of the input is {input.%s}, and \{ gives a literal brace`, fault.Clip(name, 60))
	}
	return fmt.Errorf("no %s %s%s", what, fault.Quote(name), hint)
}

func (b *binder) builtIn(name string, path []string) (*expr.Ref, error) {
	switch name {
	case "input":
		if b.flow.Input != nil {
			return &expr.Ref{Source: expr.Input}, b.flow.Input.CheckPath(name, path)
		}
		return &expr.Ref{Source: expr.Input}, nil
	case "current_output":
		return &expr.Ref{Source: expr.CurrentOutput}, nil
	case "error":
		return b.nearestError(), nil
	case "run":
		if len(path) > 0 && !slices.Contains(runKeys, path[0]) {
			return nil, fmt.Errorf("run has no key %s%s", fault.Quote(path[0]), suggest.HintOrList(path[0], runKeys))
		}
		return &expr.Ref{Source: expr.Run}, nil
	case "session":
		variable := append(slices.Clip(path), "")[0]
		if !slices.Contains(b.holder.Session, variable) {
			b.holder.Session = append(b.holder.Session, variable)
		}
		return &expr.Ref{Source: expr.Session}, b.checkSessionVariable(variable)
	case "args":
		return &expr.Ref{Source: expr.Local, Key: name}, b.holder.around.checkArgument(path)
	default:
		return &expr.Ref{Source: expr.Local, Key: name}, nil
	}
}

// checkSessionVariable catches a misspelling of a variable that the flow sets. Any other may come from an earlier revision.
func (c *compiler) checkSessionVariable(name string) error {
	if len(name) < 4 || len(c.sessionVariables) == 0 || c.sessionVariables[name] || !c.mayHint() {
		return nil
	}
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(c.sessionVariables))); hint != "" {
		return fmt.Errorf("no node sets the session variable %s%s", fault.Quote(name), hint)
	}
	return nil
}

func (b *binder) nodeKey(n *Node, key string, path []string) (*expr.Ref, error) {
	described, name := n.Schema, n.Name+"."+key
	var err error
	switch isField := described != nil && n.Kind != "approval" && slices.Contains(described.Fields(), key); {
	case n.Kind == "start" && key == "output" && b.flow.Input != nil:
		err = b.flow.Input.CheckPath(name, path)
	case described == nil || n.Spec.GetOnError() != "stop" && key == "output":
	case n.Kind == "approval" && key == "data", n.Kind != "approval" && key == "output":
		err = described.CheckPath(name, path)
	case isField && (key == "error" || key == "loop_count"):
		err = fmt.Errorf("%s may mean the node's own key or the field of its answer, which is %s.output.%s", name, n.Name, key)
	case isField:
		err = described.CheckPath(n.Name, append([]string{key}, path...))
	}
	if err != nil {
		return nil, err
	}
	return b.locate(n, key)
}
