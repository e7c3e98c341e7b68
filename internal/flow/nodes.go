package flow

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const kindUnsupported = "unsupported"

// kindOf returns the field of a node's kind, or nil.
func kindOf(node *flowv1.Node) protoreflect.FieldDescriptor {
	m := node.ProtoReflect()
	return m.WhichOneof(m.Descriptor().Oneofs().ByName("kind"))
}

func kindInfo(kind protoreflect.FieldDescriptor) *flowv1.KindInfo {
	return proto.GetExtension(kind.Message().Options(), flowv1.E_Kind).(*flowv1.KindInfo)
}

// kindPath is the path of one of the fields of n's kind.
func (n *Node) kindPath(field string) string {
	return join(n.fieldsPath, field)
}

func (c *compiler) declareNodes() {
	c.byName, c.sessionVariables = map[string]*Node{}, map[string]bool{}
	c.declareSessionDefaults()
	hasOutput, complete := false, true
	for i, spec := range c.spec.GetNodes() {
		n := &Node{Name: norm.NFC.String(spec.GetName()), Spec: spec, written: c.written.GetNodes()[i], path: join("nodes", i), Graph: c.flow.Graph}
		c.flow.Nodes = append(c.flow.Nodes, n)
		c.declareName(n)
		c.declareKind(n)
		switch start := &c.flow.Graph.Start; {
		case n.Kind == "start" && *start != nil:
			c.report(n.path, "a flow has one start, and %s is that already", fault.Quote((*start).Name))
		case n.Kind == "start":
			*start = n
		}
		hasOutput, complete = hasOutput || n.Kind == "output", complete && n.Kind != ""
	}
	if c.flow.Graph.Start == nil && complete {
		c.report("nodes", "the flow has no start; add {name: Start, start: {}}")
	}
	if !hasOutput && complete {
		c.report("nodes", "the flow has no output; add {name: Done, output: {}}")
	}
	c.declareVariables()
}

func (c *compiler) declareName(n *Node) {
	path := join(n.path, "name")
	if i := strings.IndexFunc(n.Name, func(r rune) bool { return strings.ContainsRune(".{}~", r) || unicode.IsControl(r) }); i >= 0 {
		c.report(path, "a name may not hold %q", []rune(n.Name[i:])[0])
	} else if strings.TrimSpace(n.Name) != n.Name {
		c.report(path, "a name may not begin or end with a space")
	}
	if first := c.byName[n.Name]; first != nil {
		c.report(path, "this name is already used on line %d", c.doc.place(first.path).Line)
	} else if n.Name != "" {
		c.byName[n.Name] = n
	}
	c.nameless = c.nameless || n.Name == ""
}

func (c *compiler) declareKind(n *Node) {
	kind := kindOf(n.Spec)
	if kind == nil {
		n.anyKey, n.anyPort = true, true
		if !c.doc.broken[join(n.path, unknownField)] {
			c.report(n.path, "it has no kind, such as model: {} or transform: {}")
		}
		return
	}
	info := kindInfo(kind)
	n.Kind, n.Ports, n.SafePort = string(kind.Name()), slices.Clone(info.GetPorts()), info.GetSafePort()
	if len(n.Ports) == 0 {
		n.Ports, n.SafePort = []string{PortOut}, PortOut
	}
	if n.fieldsPath = join(n.path, n.Kind); n.around.inline {
		n.fieldsPath = n.path
	}
	n.anyKey, n.anyPort = c.doc.unread(n.fieldsPath), c.doc.unread(join(n.path, "on_error"))
	n.hasKey = map[string]bool{}
	n.addKeys("output", "error", "loop_count")
	for _, key := range info.GetKeys() {
		n.addKeys(key.GetName())
	}
	c.declareSettings(n)
	c.declareErrorSettings(n)
}

func (c *compiler) declareErrorSettings(n *Node) {
	if n.Kind == "start" {
		n.written.ProtoReflect().Range(func(f protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			if f.ContainingOneof() == nil && f.Name() != "name" && f.Name() != "position" {
				c.report(join(n.path, f.Name()), "a start cannot fail, so it takes no %s", f.Name())
			}
			return true
		})
		return
	}
	c.handlers = c.handlers || n.Spec.GetOnError() != "stop"
	switch path := join(n.path, "on_error"); n.Spec.GetOnError() {
	case "stop":
		if n.written.GetDefaultValue() != "" && n.written.GetOnError() == "" && !c.doc.unread(path) {
			c.report(join(n.path, "default_value"), "default_value counts only with on_error: default")
		}
	case "branch":
		if slices.Contains(n.Ports, PortError) {
			c.report(path, `on_error: branch adds the port "error", which is the name of a route already`)
		}
		n.Ports = append(n.Ports, PortError)
	case "skip":
		if n.Kind == "loop" {
			c.report(path, "a loop refuses on_error: skip, which would pass on its items as results; use on_item_error: continue, or default or branch")
		}
	case "default":
		n.DefaultValue, _ = value.Parse([]byte(n.Spec.GetDefaultValue())) // Null if it is absent.
		named, _ := n.DefaultValue.(*value.Object)
		n.addKeys(named.Keys()...)
	}
}

func (n *Node) addKeys(keys ...string) {
	for _, key := range keys {
		if !n.hasKey[key] {
			n.keys, n.hasKey[key] = append(n.keys, key), true
		}
	}
}

// HasKey reports whether later nodes can read key from n.
func (n *Node) HasKey(key string) bool { return n.hasKey[key] || n.Kind == kindUnsupported }
