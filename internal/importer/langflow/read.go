package langflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// wire is an edge of the export.
type wire struct {
	from, to      *component
	output, field string
	// inline says that it carries an object, such as a model or a tool, which becomes a setting of its target.
	inline bool
	// returns says that it brings an item's result back to a Loop, and back that it closes any other cycle.
	returns, back bool
	// again is the node that passes on what a back wire carries.
	again string
}

var (
	objectTypes   = []string{"Tool", "BaseTool", "StructuredTool", "LanguageModel", "BaseLanguageModel", "Embeddings", "Memory", "BaseChatMessageHistory", "BaseChatMemory"}
	objectOutputs = []string{"component_as_tool", "model_output", "api_build_tool"}
)

// reader gathers the components and wires of one flow. Groups are opened.
type reader struct {
	*project
	flow       *draft.Flow
	components []*component
	byID       map[string]*component
	groups     map[string]draft.Any
}

func (r *reader) readNodes(graph draft.Any) {
	for _, n := range graph.Get("nodes").List() {
		node, kind := n.Get("data", "node"), n.Get("data", "type").String()
		id := cmp.Or(n.Get("id").String(), n.Get("data", "id").String())
		title := cmp.Or(node.Get("display_name").String(), kind, id)
		entry := r.Entry(id, title, kind)
		switch {
		case n.Get("type").String() == "noteNode" || kind == "note":
			entry.Title = "Note"
			if text := strings.TrimSpace(node.Get("description").String()); text != "" {
				r.flow.Comments = append(r.flow.Comments, text)
			}
		case r.byID[id] != nil || !r.groups[id].Empty():
			entry.Unsupported("Another component has the same id, so this one was left out.")
		case node.Get("flow", "data", "nodes").IsList():
			entry.Note("A group: its components stand in the flow itself.")
			r.groups[id] = node
			r.readNodes(node.Get("flow", "data"))
			r.applyGroupSettings(node)
		default:
			c := &component{
				project: r.project, kind: kind, title: title, node: node, entry: entry, position: n.Get("position").Position(),
				read: map[string]bool{}, overrides: map[string]draft.Any{}, gives: map[string]operand{},
			}
			r.byID[id], r.components = c, append(r.components, c)
		}
	}
}

// applyGroupSettings hands the fields that a group shows on to the components that they stand for.
func (r *reader) applyGroupSettings(group draft.Any) {
	for _, name := range group.Get("template").Keys() {
		field := group.Get("template", name)
		if c, inner := r.resolve(field.Get("proxy", "id").String(), field.Get("proxy", "field").String(), fieldProxy); c != nil {
			c.overrides[inner] = field
		}
	}
}

func fieldProxy(group draft.Any, name string) (id, inner string) {
	proxy := group.Get("template", name, "proxy")
	return proxy.Get("id").String(), proxy.Get("field").String()
}

func outputProxy(group draft.Any, name string) (id, inner string) {
	for _, output := range group.Get("outputs").List() {
		if output.Get("name").String() == name {
			return output.Get("proxy", "id").String(), output.Get("proxy", "name").String()
		}
	}
	return "", ""
}

// resolve follows a field or an output through groups to its component, which is nil if there is none.
func (r *reader) resolve(id, name string, proxy func(group draft.Any, name string) (id, inner string)) (*component, string) {
	for range len(r.groups) {
		if group, is := r.groups[id]; is {
			id, name = proxy(group, name)
		}
	}
	return r.byID[id], name
}

func (r *reader) readEdges(graph draft.Any) {
	for _, n := range graph.Get("nodes").List() {
		r.readEdges(n.Get("data", "node", "flow", "data"))
	}
	for _, e := range graph.Get("edges").List() {
		source, target := handle(e, "sourceHandle"), handle(e, "targetHandle")
		sourceID, targetID := cmp.Or(e.Get("source").String(), source.Get("id").String()), cmp.Or(e.Get("target").String(), target.Get("id").String())
		w := &wire{}
		w.from, w.output = r.resolve(sourceID, source.Get("name").String(), outputProxy)
		w.to, w.field = r.resolve(targetID, cmp.Or(target.Get("fieldName").String(), target.Get("name").String()), fieldProxy)
		if w.from == nil || w.to == nil {
			r.Note("The edge from %q to %q lacks a component at one end, and was left out.", sourceID, targetID)
			continue
		}
		if slices.ContainsFunc(w.to.in, func(other *wire) bool {
			return other.from == w.from && other.output == w.output && other.field == w.field
		}) {
			continue
		}
		types := append(source.Get("output_types").List(), source.Get("baseClasses").List()...)
		w.inline = slices.Contains(objectOutputs, w.output) || slices.ContainsFunc(types, func(t draft.Any) bool { return slices.Contains(objectTypes, t.String()) })
		w.returns = w.to.isLoop() && w.field == "item" && !w.inline
		w.from.out, w.to.in = append(w.from.out, w), append(w.to.in, w)
		if w.to.holdsSecret(w.field) {
			r.recordSecret(w.from.field("input_value"))
		}
	}
}

// handle reads one end of an edge. Some exports have it only as JSON text with œ for each quote.
func handle(edge draft.Any, name string) draft.Any {
	if object := edge.Get("data", name); object.IsObject() {
		return object
	}
	return parseJSON(strings.ReplaceAll(edge.Get(name).String(), "œ", `"`))
}

// parseJSON reads JSON that a field holds as text. It gives null for anything else.
func parseJSON(text string) draft.Any {
	const deepest = 32
	v, err := value.Limits{Nesting: deepest}.Parse([]byte(text))
	if err != nil {
		return draft.Any{}
	}
	return draft.Any{Value: v}
}
