package dify

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var placeholder = regexp.MustCompile(`\{\{#([\w-]{1,50}(?:\.\w{1,64}){1,10}|context|histories|query)#\}\}`)

// output says where one of Dify's variables is found: under a key, or in the JSON that a template writes.
type output struct {
	key      []string
	template string
	// prelude adds the node that starts the key, and returns its name.
	prelude func() string
	// kind is Dify's type for it; text if empty.
	kind     string
	optional bool
	// differs is said of each node that reads it.
	differs string
}

func (o output) isList() bool { return strings.HasPrefix(o.kind, kindArray) }

// selector is a node's id, or sys, env or conversation, then a variable's name, and then a path.
type selector []string

func selectorOf(written draft.Any) (s selector) {
	for _, part := range written.List() {
		s = append(s, part.String())
	}
	return s
}

// find looks a selector up. The node is nil for a variable of the whole app.
func (c *converter) find(s selector) (source *node, out output, path []string, found bool) {
	if len(s) > 1 && s[0] == c.start.id && strings.HasPrefix(s[1], "sys.") {
		s = slices.Concat(strings.Split(s[1], "."), s[2:])
	} else if len(s) > 2 && s[0] == c.start.id && s[1] == "sys" {
		s = s[1:]
	}
	if len(s) < 2 {
		return nil, out, nil, false
	}
	scope, shared := map[string]map[string]output{"sys": c.system, "env": c.environment, "conversation": c.conversation}[s[0]]
	if !shared {
		if source = c.byID[s[0]]; source == nil {
			return nil, out, nil, false
		}
		scope = source.outputs
	}
	if out, found = scope[s[1]]; !found && source != nil && source.open != nil {
		out, found = output{key: append(slices.Clip(source.open), s[1]), optional: true}, true
	}
	if path = s[2:]; len(path) > 0 {
		if out.kind == kindFile && path[0] == "mime_type" {
			path = []string{"media_type"}
		} else if out.kind == kindFile && path[0] != "name" && path[0] != "size" {
			out.differs = "A file has no " + path[0] + " here, so that reads as null."
		}
		out.kind, out.optional = "", true
	}
	return source, out, path, found
}

// read returns the reference by which n reads a selector, which may add a helper to n's chain. It is nil for null.
func (c *converter) read(n *node, s selector) draft.Text {
	if len(s) == 0 {
		return nil
	}
	if _, secret := c.secrets[s[len(s)-1]]; secret && s[0] == "env" {
		n.entry.Differs("It reads the secret %s, which a flow can send only in a connection's headers. %s stands in its place.", s[len(s)-1], draft.Removed)
		return draft.Literal(draft.Removed)
	}
	source, out, path, found := c.find(s)
	if !found || source != nil && (!source.live || !n.sees(source)) {
		n.entry.Differs("It reads %s, which no node before it gives, as null.", fault.Quote(strings.Join(s, ".")))
		return nil
	}
	if out.differs != "" {
		n.entry.Differs("%s", out.differs)
	}
	key := slices.Clone(out.key)
	if out.prelude != nil {
		key[0] = out.prelude()
	}
	if template := out.template; key == nil {
		if !c.MayCopy(len(template)) {
			return nil
		}
		if source != nil && c.branches {
			template = "{% if " + draft.Variable(source.main.Name, "output") + " is defined %}" + template + "{% else %}null{% endif %}"
		}
		if n.derived == nil {
			n.derived = map[string]string{}
		}
		if n.derived[template] == "" {
			n.derived[template] = c.helper(n, s[1], "transform", computed(template))
		}
		key = []string{n.derived[template], "output"}
	}
	return draft.Ref(append(key, path...)...)
}

// kindOf returns what is known of a selector's value.
func (c *converter) kindOf(s selector) output {
	_, out, _, _ := c.find(s)
	return out
}

// key is read for a key field.
func (c *converter) key(n *node, s selector) string {
	read := c.read(n, s)
	if key, ok := read.Key(); ok {
		return key
	}
	return c.helper(n, "value", "transform", draft.Fields().Set("value", structured(read))) + ".output"
}

// structured writes what read returned for a structured field.
func structured(read draft.Text) value.Value {
	if read == nil {
		return nil
	}
	return read.Field()
}

// expression is read for a template. Its value is undefined where a node on the way has not run.
func (c *converter) expression(n *node, s selector) string {
	read := c.read(n, s)
	if constant, ok := read.Constant(); read == nil {
		return "none"
	} else if ok {
		return draft.Quote(constant)
	}
	key, root := read[0].Key, 2
	if len(key) <= root || !c.branches && !c.kindOf(s).optional {
		return draft.Variable(key...)
	}
	spelt := draft.Variable(key[:root]...)
	for _, step := range key[root:] {
		spelt = "(" + spelt + " or {})" + strings.TrimPrefix(draft.Variable("input", step), "input")
	}
	return spelt
}

// textual is an expression for a text that has references.
func textual(text draft.Text) string {
	parts := make([]string, len(text))
	for i, part := range text {
		if parts[i] = draft.Quote(part.Literal); part.Key != nil {
			parts[i] = draft.Variable(part.Key...)
		}
	}
	return "(" + cmp.Or(strings.Join(parts, " ~ "), `""`) + ")"
}

// substitute splits text at its placeholders. Those for which read reports false stay as they are.
func substitute(source string, read func(selector) (draft.Text, bool)) (text draft.Text) {
	end := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(source, -1) {
		if found, ok := read(strings.Split(source[match[2]:match[3]], ".")); ok {
			text, end = append(append(text, draft.Literal(source[end:match[0]])...), found...), match[1]
		}
	}
	return append(text, draft.Literal(source[end:])...)
}

// text translates a text with placeholders.
func (c *converter) text(n *node, source string) draft.Text {
	return c.expressible(n, substitute(source, func(s selector) (draft.Text, bool) {
		if len(s) < 2 {
			return nil, false
		}
		return c.read(n, s), true
	}))
}

// expressible returns a text that a text field can hold.
func (c *converter) expressible(n *node, text draft.Text) draft.Text {
	if text.NeedsTemplate() {
		return c.render(n, "text", text.Template())
	}
	return text
}

// whole returns the selector that is all of a text, or nil.
func whole(source string) selector {
	if match := placeholder.FindStringSubmatch(source); match != nil && match[0] == source {
		return strings.Split(match[1], ".")
	}
	return nil
}

// arrives reports whether a selector names just what its node passes on to n.
func (c *converter) arrives(n *node, s selector) bool {
	return len(s) == 2 && s[1] != "" && slices.ContainsFunc(n.in, func(e *edge) bool {
		return e.from.id == s[0] && e.from.passes == s[1] && e.handle != handleFail
	})
}
