// Package draft holds a flow while an importer builds it, and the report on what became of each node of the export.
// It does no I/O.
package draft

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Draft is a flow file under construction.
type Draft struct {
	*Flow
	// Entries is the report, with one entry for each node of the export.
	Entries []*Entry
	// Notes concern the whole flow.
	Notes []string

	subflows      []*Flow
	documents     []*Document
	documentNames map[string]int
	secrets       map[string]bool
	// scrubber replaces the secrets. It is nil until it is needed, and again after each new one.
	scrubber *strings.Replacer
	copied   int
}

// Flow is one flow of the file.
type Flow struct {
	Name, Description string
	// Settings holds the flow's other fields, such as input_schema.
	Settings *value.Object
	// Comments stand above the flow. They are for sticky notes.
	Comments []string
	Nodes    []*Node
	Edges    []Edge

	names map[string]int
	edges map[Edge]bool
}

// Node is a node of a flow.
type Node struct {
	Name, Kind string
	// Fields holds the kind's fields, and Settings those of every node, such as on_error.
	Fields, Settings *value.Object
	Position         *Position
	Comment          string
	// Entry is the node of the export that it stands for, if any.
	Entry *Entry
}

// Position is a place on the canvas.
type Position struct{ X, Y float64 }

// Edge joins two nodes by name. An empty Port is the first.
type Edge struct{ From, Port, To string }

// Document is a document beside the flows, such as a connection.
type Document struct {
	Kind, Name string
	Fields     *value.Object

	wanted string
}

// New returns an empty draft, named after title.
func New(title, description string) *Draft {
	d := &Draft{documentNames: map[string]int{}}
	d.Flow = d.newFlow(title, description)
	return d
}

// Subflow adds another flow to the file.
func (d *Draft) Subflow(title, description string) *Flow {
	f := d.newFlow(title, description)
	d.subflows = append(d.subflows, f)
	return f
}

func (d *Draft) newFlow(title, description string) *Flow {
	return &Flow{
		Name: d.documentName("flow", Slug(title, "imported")), Description: description,
		Settings: Fields(), names: map[string]int{}, edges: map[Edge]bool{},
	}
}

// Flows lists the flows of the file, the one that runs first.
func (d *Draft) Flows() []*Flow { return append([]*Flow{d.Flow}, d.subflows...) }

// Document adds a document and returns its name, which derives from title. An equal one is added only once.
func (d *Draft) Document(kind, title string, fields *value.Object) string {
	wanted := Slug(title, kind)
	for _, doc := range d.documents {
		if doc.Kind == kind && doc.wanted == wanted && slices.Equal(value.JSON(doc.Fields), value.JSON(fields)) {
			return doc.Name
		}
	}
	doc := &Document{Kind: kind, Name: d.documentName(kind, wanted), Fields: fields, wanted: wanted}
	d.documents = append(d.documents, doc)
	return doc.Name
}

// Add adds a node under a name that NodeName gave. The entry, which may be nil, is the node of the export that it stands for.
func (f *Flow) Add(entry *Entry, name, kind string, fields *value.Object) *Node {
	if fields == nil {
		fields = Fields()
	}
	n := &Node{Name: name, Kind: kind, Fields: fields, Settings: Fields(), Entry: entry}
	if entry != nil {
		entry.Nodes = append(entry.Nodes, name)
	}
	f.Nodes = append(f.Nodes, n)
	return n
}

// Connect adds an edge, unless it is there already.
func (f *Flow) Connect(from, port, to string) {
	if e := (Edge{from, port, to}); !f.edges[e] {
		f.edges[e] = true
		f.Edges = append(f.Edges, e)
	}
}

// Fields builds an ordered object from keys and values. It leaves out what is nil, or an empty string, list or object;
// Set keeps those. Beside JSON values it takes int, float64, []string and Any. A Text is written as a text field.
func Fields(pairs ...any) *value.Object {
	fields := value.NewObject(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		key, _ := pair[0].(string)
		if v := plain(pair[1]); !(Any{v}).Empty() {
			fields.Set(key, v)
		}
	}
	return fields
}

// plain turns what Fields takes into a JSON value.
func plain(v any) value.Value {
	switch v := v.(type) {
	case int:
		return value.Int(v)
	case float64:
		return number(v)
	case Any:
		return v.Value
	case Text:
		return v.Field()
	case []string:
		items := make([]value.Value, len(v))
		for i, item := range v {
			items[i] = item
		}
		return items
	}
	return v
}
