// Package dify translates Dify's exports. Dify's edges carry only order, and are skipped and joined by the same rule as
// a flow's, so each of its nodes becomes a short chain of nodes, and each of its selectors a reference.
package dify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// The types of node that more than their own translation knows of.
const (
	typeStart      = "start"
	typeAnswer     = "answer"
	typeEnd        = "end"
	typeIteration  = "iteration"
	typeLoop       = "loop"
	typeIfElse     = "if-else"
	typeClassifier = "question-classifier"
)

// converter translates one export.
type converter struct {
	*draft.Draft
	workflow draft.Any
	// chat says that the app is a conversation, with a query and a history.
	chat bool

	nodes []*node
	byID  map[string]*node
	start *node
	// placed holds the nodes that have been translated, in the order of the file.
	placed []*node
	// branches says that some node may be skipped.
	branches bool

	system, environment, conversation map[string]output
	// constants and secrets hold the environment's values as text.
	constants, secrets map[string]string
	// prelude holds the names of the nodes that follow the start, by what they are for.
	prelude        map[string]string
	sessionNames   map[string]bool
	knowledgeBases map[string]string
	// answers names the nodes that pass on the parts of the reply, in order.
	answers   []string
	remembers bool
}

// Matches reports whether an export is Dify's.
func Matches(export draft.Any) bool {
	return export.Get("app").IsObject() && (export.Get("workflow").IsObject() || export.Get("model_config").IsObject() || export.Get("kind").String() == "app")
}

// Convert translates an export. Its errors are for the user.
func Convert(export draft.Any) (*draft.Draft, error) {
	app := export.Get("app")
	mode := app.Get("mode").String()
	c := &converter{
		Draft:    draft.New(app.Get("name").String(), app.Get("description").String()),
		workflow: export.Get("workflow"), chat: strings.Contains(mode, "chat"),
		byID: map[string]*node{}, prelude: map[string]string{}, sessionNames: map[string]bool{}, knowledgeBases: map[string]string{},
	}
	switch {
	case c.workflow.Get("graph", "nodes").IsList():
		c.noteFeatures(c.workflow.Get("features"))
	case export.Get("model_config").IsObject():
		c.workflow = c.basicApp(export.Get("model_config"))
		c.noteFeatures(export.Get("model_config"))
	default:
		return nil, fmt.Errorf("the Dify app, of the mode %s, has neither workflow.graph.nodes nor model_config", fault.Quote(mode))
	}
	if err := c.readGraph(); err != nil {
		return nil, err
	}
	if c.start == nil {
		return nil, errors.New("the Dify workflow has no start node")
	}
	c.declareVariables()
	order, err := c.sorted([]*node{c.start})
	if err != nil {
		return nil, err
	}
	if err := c.translateAll(order); err != nil {
		return nil, err
	}
	c.finish()
	return c.Draft, nil
}

func (c *converter) translateAll(order []*node) error {
	for _, n := range order {
		c.placed, n.live = append(c.placed, n), true
		if err := c.translate(n); err != nil {
			return err
		}
		c.errorSettings(n)
	}
	return nil
}

func (c *converter) translate(n *node) error {
	switch n.kind {
	case typeIteration:
		return c.iteration(n)
	case typeLoop:
		return c.loop(n)
	}
	translate := map[string]func(*node){
		typeStart: c.startNode, typeAnswer: c.answer, typeEnd: c.end, typeIfElse: c.ifElse, typeClassifier: c.classifier,
		"llm": c.llm, "parameter-extractor": c.extractor, "agent": c.agent, "tool": c.toolNode,
		"template-transform": c.templateNode, "code": c.code, "http-request": c.request,
		"knowledge-retrieval": c.retrieval, "document-extractor": c.documents, "list-operator": c.listOperator,
		"variable-aggregator": c.aggregator, "variable-assigner": c.aggregator, "assigner": c.assigner, "loop-end": c.loopEnd,
	}[n.kind]
	switch {
	case n == c.start:
		c.startNode(n)
	case translate == nil || n.kind == typeStart:
		c.unsupported(n, "Dify's node type %s has no equal here.", fault.Quote(n.kind))
	default:
		translate(n)
	}
	return nil
}

// finish joins the chains, ends the flow, and puts the nodes in the order in which they run.
func (c *converter) finish() {
	for _, n := range c.placed {
		for _, e := range n.in {
			if e.from.live {
				c.connect(e.from, e.handle, n.first)
			}
		}
		if n.main != nil && n.main.Settings.Len() > 0 && n.failsOver() && !slices.ContainsFunc(n.out, func(e *edge) bool { return e.handle == handleFail }) {
			c.Connect(n.main.Name, "error", c.add(n, c.NodeName(n.name+" failed"), "transform", nil).Name)
		}
	}
	c.endReply()
	for _, n := range c.nodes {
		if !n.live {
			n.entry.Differs("No path leads to it from the start, so Dify never runs it. It is left out.")
		}
	}
	c.Nodes = nil
	rank := map[string]int{}
	for _, n := range c.placed {
		for _, step := range n.steps {
			c.Nodes, rank[step.Name] = append(c.Nodes, step), len(c.Nodes)
		}
	}
	// The edges into one node keep their order, which a merge depends on.
	slices.SortStableFunc(c.Edges, func(a, b draft.Edge) int { return rank[a.To] - rank[b.To] })
}

func (c *converter) noteFeatures(features draft.Any) {
	if text := features.Get("opening_statement").String(); strings.TrimSpace(text) != "" {
		c.Comments = append(c.Comments, "Opening statement: "+text)
		c.Note("The opening statement is kept as a comment; showing it is up to the caller.")
	}
	if features.Get("sensitive_word_avoidance", "enabled").Bool() {
		c.Note("Content moderation is not carried over, so input and answers are unchecked. Add a guardrail node.")
	}
	var others []string
	for _, name := range []string{"suggested_questions", "suggested_questions_after_answer", "speech_to_text", "text_to_speech", "annotation_reply", "more_like_this"} {
		if feature := features.Get(name); feature.Get("enabled").Bool() || len(feature.List()) > 0 {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		c.Note("These features of Dify's own chat page are not carried over: %s.", strings.Join(others, ", "))
	}
}
