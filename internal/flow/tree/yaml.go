package tree

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// number matches what counts as one. Other spellings, such as 007 and +4712345678, are more often text, and stay so.
var number = regexp.MustCompile(`^-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)

// misplacedSpace matches a no-break space, as copied from a web page, in an indent or after a key.
var misplacedSpace = regexp.MustCompile(`^[ -]*\x{A0}|:\x{A0}`)

const quoteBraces = `; text that starts with "{" needs quotes`

func (r *reader) yaml(source string) *Node {
	r.starts = r.parserLines(source)
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var document, more yaml.Node
	if err := decoder.Decode(&document); err != nil {
		r.syntaxError(err)
		return nil
	}
	if err := decoder.Decode(&more); err == nil {
		r.report(r.mark(more.Line, more.Column), `another document needs "---" before it`)
	} else {
		r.syntaxError(err)
	}
	if len(document.Content) == 0 {
		return nil
	}
	return r.node(document.Content[0], 1, false)
}

func (r *reader) syntaxError(err error) {
	if errors.Is(err, io.EOF) {
		return
	}
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.report(r.place(1, 1), "not YAML or JSON: %v", err)
		return
	}
	at := r.mark(load.Mark.Line, load.Mark.Column)
	line, hint := r.file.lines[at.Line-1], ""
	switch {
	case strings.HasPrefix(load.Message, "exceeded max depth"): // The parser has no other sign for it.
		r.report(at, tooDeep, r.limits.Nesting)
		return
	case strings.HasPrefix(line, "```"):
		hint = "; remove the Markdown fence around the flow"
	case slices.ContainsFunc(r.file.lines[max(at.Line-2, 0):at.Line], misplacedSpace.MatchString):
		hint = "; this line or the one above has a no-break space where YAML needs a plain one"
	case strings.ContainsAny(strings.Join(r.file.lines[max(at.Line-2, 0):at.Line], ""), otherLineEnds):
		hint = "; this line or the one above has an invisible line separator, such as U+2028, which pasted text often brings"
	case strings.HasPrefix(strings.TrimSpace(r.file.lines[r.firstLine]), "{"): // It was meant to be JSON.
	case strings.Contains(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t"):
		hint = "; indent with spaces, not tabs"
	case strings.Contains(line, ": {") && strings.Contains(line, "} "):
		hint = quoteBraces
	case strings.Count(line, ": ") > 1 && !strings.Contains(line, ": {"):
		hint = `; text that holds ": " needs quotes`
	}
	if load.ContextMsg != "" && load.ContextMark.Line != load.Mark.Line {
		r.report(at, "not YAML or JSON: %s %s from line %d%s", load.Message, load.ContextMsg, r.mark(load.ContextMark.Line, 1).Line, hint)
		return
	}
	r.report(at, "not YAML or JSON: %s%s", load.Message, hint)
}

func (r *reader) node(y *yaml.Node, depth int, aliased bool) *Node {
	at := r.mark(y.Line, y.Column)
	if aliased {
		if r.expanded += len(y.Value) + 8; r.expanded > r.limits.Bytes {
			r.report(at, "aliases expand to more than the limit of %d bytes (--max-flow-bytes)", r.limits.Bytes)
			panic(giveUp{})
		}
	}
	if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		r.report(at, `unknown tag %q; text that starts with "!" needs quotes`, y.Tag)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return r.node(y.Alias, depth, true)
	case yaml.SequenceNode:
		r.checkDepth(at, depth)
		list := &Node{Place: at, Kind: List}
		for _, item := range y.Content {
			list.Items = append(list.Items, r.node(item, depth+1, aliased))
		}
		return list
	case yaml.MappingNode:
		r.checkDepth(at, depth)
		if r.isReference(y) {
			return &Node{Place: at, Kind: String, Text: "{" + y.Content[0].Value + "}"}
		}
		return r.mapping(y, depth, aliased)
	default:
		return &Node{Place: at, Kind: scalarKind(y), Text: y.Value}
	}
}

// isReference tells {input} without quotes, which YAML takes for a mapping, from {input: }.
func (r *reader) isReference(y *yaml.Node) bool {
	if y.Style&yaml.FlowStyle == 0 || len(y.Content) != 2 {
		return false
	}
	key, item := y.Content[0], y.Content[1]
	if key.Kind != yaml.ScalarNode || key.Style != 0 || key.Value == "" || item.Kind != yaml.ScalarNode || item.Value != "" || item.Style != 0 {
		return false
	}
	at := r.mark(key.Line, key.Column)
	if at.Line != r.lettersOf {
		r.letters, r.lettersOf = []rune(r.file.lines[at.Line-1]), at.Line
	}
	for _, c := range r.letters[min(at.Column-1+utf8.RuneCountInString(key.Value), len(r.letters)):] {
		if c != ' ' {
			return c == '}'
		}
	}
	return false
}

func scalarKind(y *yaml.Node) Kind {
	if y.Style&^yaml.TaggedStyle != 0 || y.Style != 0 && y.Tag == "!!str" {
		return String
	}
	switch y.Value {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if number.MatchString(y.Value) {
		return Number
	}
	return String
}

func (r *reader) mapping(y *yaml.Node, depth int, aliased bool) *Node {
	m := newMembers(r.mark(y.Line, y.Column))
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, item := r.node(y.Content[i], depth+1, aliased), r.node(y.Content[i+1], depth+1, aliased)
		switch {
		case key.Kind >= List || y.Content[i].Kind == yaml.MappingNode:
			r.report(m.Place, "a key must be text"+quoteBraces)
			return &Node{Place: m.Place, Faulty: true}
		case key.Text != "<<" || y.Content[i].Style != 0:
			m.add(r, key, item)
		case item.Kind == List:
			merged = append(merged, item.Items...)
		default:
			merged = append(merged, item)
		}
	}
	for _, source := range merged {
		if source.Kind != Map {
			r.report(source.Place, `"<<" merges mappings, not %s`, source.Describe())
		}
		for i, key := range source.Keys {
			if _, own := m.seen[key.Text]; !own {
				m.add(r, key, source.Items[i])
			}
		}
	}
	return m.Node
}
