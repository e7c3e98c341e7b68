package tree

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader reads text that is known to be JSON, which YAML parsers refuse in part: surrogate pairs, tabs, long keys.
type jsonReader struct {
	*reader
	source               string
	tokens               *jsontext.Decoder
	offset, line, column int
}

func (r *reader) json(source string) *Node {
	tokens := jsontext.NewDecoder(strings.NewReader(source), jsontext.AllowDuplicateNames(true))
	return (&jsonReader{reader: r, source: source, tokens: tokens, line: 1, column: 1}).node(1)
}

// next returns the place of the next token.
func (j *jsonReader) next() Place {
	rest := j.source[j.tokens.InputOffset():]
	start := len(j.source) - len(strings.TrimLeft(rest, " \t\n,:"))
	for _, c := range j.source[j.offset:start] {
		if j.column++; c == '\n' {
			j.line, j.column = j.line+1, 1
		}
	}
	j.offset = start
	return j.place(j.line, j.column)
}

func (j *jsonReader) node(depth int) *Node {
	at := j.next()
	token, _ := j.tokens.ReadToken()
	n := &Node{Place: at}
	switch token.Kind() {
	case '"':
		n.Kind, n.Text = String, token.String()
	case '0':
		n.Kind, n.Text = Number, token.String()
	case 't', 'f':
		n.Kind, n.Text = Bool, token.String()
	case '[':
		j.checkDepth(at, depth)
		for n.Kind = List; j.tokens.PeekKind() != ']'; {
			n.Items = append(n.Items, j.node(depth+1))
		}
		_, _ = j.tokens.ReadToken()
	case '{':
		j.checkDepth(at, depth)
		object := newMembers(at)
		for j.tokens.PeekKind() != '}' {
			object.add(j.reader, j.node(depth+1), j.node(depth+1))
		}
		_, _ = j.tokens.ReadToken()
		n = object.Node
	}
	return n
}
