package flow

import (
	"errors"
	"math"
	"strings"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
)

const notModel = "the model %s is not CONNECTION/MODEL_ID, as in openai/gpt-4o-mini"

// Compile compiles a bundle that Link made, and returns its first document.
func Compile(bundle *flowv1.Bundle) (*Unit, error) {
	documents := bundle.GetDocuments()
	if len(documents) == 0 {
		return nil, errors.New("the bundle is empty")
	}
	units := make([]*Unit, len(documents))
	r := &reporter{doc: &Document{}}
	var compile func(position int32) *Unit
	compile = func(position int32) *Unit {
		if units[position] == nil {
			links := map[string]*Unit{}
			for path, other := range documents[position].GetLinks() {
				links[path] = compile(other)
			}
			// Limits applied when the bundle was made. A run that has started does not fail over a change in them.
			units[position] = compileUnit(documents[position], links, r, math.MaxInt)
		}
		return units[position]
	}
	root := compile(0)
	if root.Flow != nil {
		root.Flow.AuthorRole = bundle.GetAuthorRole()
	}
	return root, r.faults.Err()
}

func compileUnit(pinned *flowv1.Pinned, links map[string]*Unit, r *reporter, nesting int) *Unit {
	unit := &Unit{Document: proto.CloneOf(pinned.GetDocument()), Revision: pinned.GetRevision(), ConnectionRef: pinned.GetConnectionRef(), Links: links}
	fillDefaults(unit.Document.ProtoReflect())
	eachString(unit.Document.ProtoReflect(), "", func(f field, path, text string) {
		before, after, direct := strings.Cut(text, "/")
		if f.info.GetRefersTo() == KindModel && (before == "" || after == "") && (direct || unit.Document.GetModel() != nil) {
			r.report(path, notModel, fault.Quote(text))
		}
	})
	switch kind := unit.Document.GetKind().(type) {
	case *flowv1.Document_Flow:
		c := &compiler{reporter: r, spec: kind.Flow, written: pinned.GetDocument().GetFlow(), links: links, nesting: nesting}
		unit.Flow, r.compiler = c.compile(unit.Document.GetName()), c
	case *flowv1.Document_Connection:
		if _, err := connection.BaseURL(kind.Connection); err != nil && !r.doc.unread("type") {
			r.report("base_url", "%v", err)
		}
		r.checkHeaders("headers", kind.Connection.GetHeaders())
	case *flowv1.Document_Agent:
		unit.Agent = outsideFlows(r, links).compileAgent("", unit.Document.GetName(), kind.Agent, pinned.GetDocument().GetAgent())
	case *flowv1.Document_Tool:
		unit.Tool = outsideFlows(r, links).compileTool(nil, "", unit.Document.GetName(), kind.Tool, pinned.GetDocument().GetTool())
	case *flowv1.Document_Guardrail:
		r.checkGuardrail(kind.Guardrail)
	case *flowv1.Document_Glossary:
		r.checkGlossary(kind.Glossary)
	case *flowv1.Document_Trigger:
		r.checkTrigger(kind.Trigger, pinned.GetDocument().GetTrigger(), links)
	}
	return unit
}

func (r *reporter) checkHeaders(path string, headers map[string]string) {
	for name := range headers {
		if !httpguts.ValidHeaderFieldName(name) {
			r.report(join(path, name), "%s cannot be the name of a header", fault.Quote(name))
		}
	}
}

func (r *reporter) compileSchema(path, text string) *schema.Schema {
	if text == "" {
		return nil
	}
	compiled, err := schema.Compile(text)
	if err != nil {
		r.report(path, "%s is %v", label(path), err)
	}
	return compiled
}

// compiler compiles one flow. Each phase makes the best of what the earlier ones found, so that all faults show at once.
type compiler struct {
	*reporter
	spec, written *flowv1.Flow
	links         map[string]*Unit
	nesting       int

	flow   *Flow
	byName map[string]*Node
	edges  []*Edge
	// sorted holds the nodes that can be reached, each after all that lead to it by edges other than back edges.
	sorted []*Node
	// nameless says that some node's name could not be read, so any name may be its.
	nameless bool
	// miswired says that some edge could not be made as it was meant, so the graph's shape is not judged.
	miswired bool
	// meant holds the nodes that such edges may have been meant to reach, and anyMeant says that all may be.
	meant    map[*Node]bool
	anyMeant bool
	// structured says that bodies and cycles have been worked out.
	structured bool
	variables  map[string][]variable
	// unsupported holds the nodes that have any key, longest name first.
	unsupported []*Node
	// sessionVariables holds those that the flow sets or gives a default.
	sessionVariables map[string]bool
	// handlers says that some node handles its failure.
	handlers bool
	// agents holds the flow's own agents by name.
	agents map[string]*namedAgent
}

// outsideFlows returns a compiler for nodes that have no graph around them, and so read no other node.
func outsideFlows(r *reporter, links map[string]*Unit) *compiler {
	return &compiler{reporter: r, links: links, flow: &Flow{Graph: &Graph{}}, sessionVariables: map[string]bool{}}
}

func (c *compiler) compile(name string) *Flow {
	c.flow = &Flow{Name: name, MaxPasses: int(c.spec.GetMaxPasses()), Graph: &Graph{}}
	c.flow.Input = c.compileSchema("input_schema", c.spec.GetInputSchema())
	if c.doc.unread("nodes") {
		return c.flow
	}
	c.declareAgents()
	c.declareNodes()
	c.connect()
	c.structured = c.sort() && c.findBodies() && c.findCycles()
	if c.structured {
		c.findAncestors()
	}
	for _, n := range c.flow.Nodes {
		if n.Kind != "" && !c.full() {
			c.compileFields(n)
			c.checkKind(n)
		}
	}
	if c.structured {
		c.findRelays()
		findGuards(c.flow.Graph)
	}
	return c.flow
}
