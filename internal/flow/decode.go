package flow

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// target is a field of a particular message.
type target struct {
	field
	in protoreflect.Message
}

// holders are the messages whose fields may be written in one mapping, the outermost first.
type holders []protoreflect.Message

func (r *reporter) holdersOf(m protoreflect.Message, found holders) holders {
	found = append(found, m)
	for _, f := range fieldsOf(m.Descriptor()) {
		if f.inline && (f.ContainingOneof() == nil || string(f.Name()) == r.doc.Kind) {
			found = r.holdersOf(m.Mutable(f.FieldDescriptor).Message(), found)
		}
	}
	return found
}

// target returns the outermost field of a name.
func (h holders) target(name string) (target, bool) {
	for _, m := range h {
		if fd := m.Descriptor().Fields().ByName(protoreflect.Name(name)); fd != nil {
			if f := fieldsOf(m.Descriptor())[fd.Index()]; !f.inline {
				return target{f, m}, true
			}
		}
	}
	return target{}, false
}

func (h holders) names() (names []string) {
	for _, m := range h {
		for _, f := range fieldsOf(m.Descriptor()) {
			if !f.inline {
				names = append(names, string(f.Name()))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *reporter) decodeMessage(n *tree.Node, m protoreflect.Message, path string) {
	if n.Kind != tree.Map && n.Kind != tree.Null {
		r.reject(path, "%s takes a mapping, not %s", label(path), n.Describe())
		return
	}
	in := r.holdersOf(m, nil)
	for i, key := range n.Keys {
		if r.full() || path == "" && key.Text == "kind" {
			continue
		}
		t, known := in.target(key.Text)
		if !known {
			hint, meant := misplaced(key.Text, n, in, path)
			r.add(key.Place, path, "unknown field %s%s", key.Describe(), hint)
			if r.doc.broken[join(path, unknownField)] = true; meant != "" {
				r.doc.broken[meant] = true
			}
			continue
		}
		if oneof := t.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() && t.in.WhichOneof(oneof) != nil {
			r.add(key.Place, path, "%s and %s cannot stand together; keep one", t.in.WhichOneof(oneof).Name(), key.Text)
			r.doc.broken[join(path, key.Text)] = true
			continue
		}
		r.decodeField(n.Items[i], t, join(path, key.Text))
	}
}

// unknownField marks, as a step of a broken path, a mapping that has a field too many and so may lack one.
const unknownField = "?"

// misplaced says where an unknown field belongs, or what it may have been meant to be.
// It also returns the path of that field if it is absent, since its absence is the same fault.
func misplaced(name string, n *tree.Node, in holders, path string) (hint, meant string) {
	names := in.names()
	for _, kind := range names {
		t, _ := in.target(kind)
		if t.ContainingOneof() != nil && isMessage(t.FieldDescriptor) && t.Message().Fields().ByTextName(name) != nil && n.Child(kind) != nil {
			return "; it belongs inside " + kind, join(join(path, kind), name)
		}
	}
	node := (&flowv1.Node{}).ProtoReflect().Descriptor().Fields()
	if setting := node.ByTextName(name); setting != nil && setting.ContainingOneof() == nil && node.ByTextName(label(path)) != nil {
		return "; it belongs beside " + label(path) + ", not inside", strings.TrimSuffix(path, label(path)) + name
	}
	if closest := suggest.Closest(name, names); closest != "" && n.Child(closest) == nil {
		meant = join(path, closest)
	}
	return suggest.HintOrList(name, names), meant
}

func (r *reporter) decodeField(n *tree.Node, t target, path string) {
	syntax := t.info.GetSyntax()
	nullable := isMessage(t.FieldDescriptor) && !t.IsList() && !t.IsMap() ||
		(syntax == flowv1.Syntax_SYNTAX_STRUCTURED || syntax == flowv1.Syntax_SYNTAX_JSON) && !t.info.GetObject()
	switch {
	case n.Faulty:
		r.doc.broken[path] = true
	case n.Kind == tree.Null && !nullable:
	case t.IsMap() && n.Kind != tree.Map:
		r.reject(path, "%s takes a mapping, not %s", t.Name(), n.Describe())
	case t.IsMap():
		entries := t.in.Mutable(t.FieldDescriptor).Map()
		for i, key := range n.Keys {
			if v, ok := r.decodeValue(n.Items[i], t.field, t.MapValue(), entries.NewValue, join(path, key.Text)); ok {
				entries.Set(protoreflect.ValueOfString(key.Text).MapKey(), v)
			}
		}
	case t.IsList() && n.Kind != tree.List && isMessage(t.FieldDescriptor):
		r.reject(path, `%s takes a list, with "- " before each entry, not %s`, t.Name(), n.Describe())
	case t.IsList():
		list, items := t.in.Mutable(t.FieldDescriptor).List(), n.Items
		if n.Kind != tree.List {
			items = []*tree.Node{n}
		}
		if n.Kind == tree.String && t.info.GetCommas() {
			items = splitAtCommas(n)
		}
		for i, item := range items {
			// An entry that cannot be read keeps its place, so that the paths of the others stay true.
			v, ok := r.decodeValue(item, t.field, t.FieldDescriptor, list.NewElement, join(path, i))
			if !ok {
				v = list.NewElement()
			}
			list.Append(v)
		}
	default:
		blank := func() protoreflect.Value { return t.in.NewField(t.FieldDescriptor) }
		if v, ok := r.decodeValue(n, t.field, t.FieldDescriptor, blank, path); ok {
			t.in.Set(t.FieldDescriptor, v)
		}
	}
}

func splitAtCommas(n *tree.Node) (items []*tree.Node) {
	for text := range strings.SplitSeq(n.Text, ",") {
		item := *n
		if item.Text = strings.TrimSpace(text); item.Text != "" {
			items = append(items, &item)
		}
	}
	if items == nil { // An empty list could mean "all", so a blank text stays, to be refused.
		return []*tree.Node{{Place: n.Place, Kind: tree.String}}
	}
	return items
}

func (r *reporter) decodeValue(n *tree.Node, f field, element protoreflect.FieldDescriptor, blank func() protoreflect.Value, path string) (protoreflect.Value, bool) {
	if isMessage(element) {
		v := blank()
		r.decodeMessage(n, v.Message(), path)
		return v, true
	}
	v, problem := scalar(n, f, element)
	if problem != "" {
		r.reject(path, "%s %s", f.Name(), problem)
	}
	return v, problem == ""
}

// isMessage reports whether a field is written as a mapping. A duration is not.
func isMessage(fd protoreflect.FieldDescriptor) bool {
	return fd.Message() != nil && fd.Message().FullName() != "google.protobuf.Duration"
}
