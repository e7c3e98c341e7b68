package flowtest

import (
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// reader turns a tree into tests, and collects every fault on the way. Its methods take nil for what is absent.
type reader struct {
	// dir is the folder that the file's paths start from.
	dir      string
	problems []Problem
}

func (r *reader) fail(n *tree.Node, format string, args ...any) {
	if !n.Faulty {
		r.problems = append(r.problems, ProblemAt(n.Place, format, args...))
	}
}

func absent(n *tree.Node) bool { return n == nil || n.Kind == tree.Null }

// mapping returns n if it is one, and refuses the keys that are not known. Without known ones, any will do.
func (r *reader) mapping(n *tree.Node, what string, known ...string) *tree.Node {
	if n == nil || n.Kind != tree.Map {
		if !absent(n) {
			r.fail(n, "%s must be a mapping, not %s", what, n.Describe())
		}
		return &tree.Node{Kind: tree.Map}
	}
	for _, key := range n.Keys {
		if len(known) > 0 && !slices.Contains(known, key.Text) {
			r.fail(key, "%s has no field %s%s", what, key.Describe(), suggest.HintOrList(key.Text, known))
		}
	}
	return n
}

// list returns a list's items, or anything else as the only item.
func list(n *tree.Node) []*tree.Node {
	switch {
	case absent(n):
		return nil
	case n.Kind == tree.List:
		return n.Items
	}
	return []*tree.Node{n}
}

func (r *reader) text(n *tree.Node, what string) string {
	if n != nil && (n.Kind == tree.List || n.Kind == tree.Map) {
		r.fail(n, "%s must be text, not %s", what, n.Describe())
	}
	return n.Scalar()
}

// name reads the name of a node, in the form that flows give names.
func (r *reader) name(n *tree.Node) string { return norm.NFC.String(r.text(n, "a name")) }

func (r *reader) word(n *tree.Node, what string, words ...string) string {
	if !slices.Contains(words, n.Scalar()) {
		r.fail(n, "%s cannot be %s%s", what, n.Describe(), suggest.HintOrList(n.Scalar(), words))
	}
	return n.Scalar()
}

func (r *reader) number(n *tree.Node, what string) float64 {
	if n == nil {
		return 0
	}
	number, err := strconv.ParseFloat(n.Scalar(), 64)
	if err != nil || !(number >= 0 && number < 1<<31) {
		r.fail(n, "%s must be a number from 0, not %s", what, n.Describe())
	}
	return number
}

func (r *reader) object(n *tree.Node, what string) *value.Object {
	return r.mapping(n, what).Value().(*value.Object)
}

func valueOf(n *tree.Node) value.Value {
	if n == nil {
		return nil
	}
	return n.Value()
}

func readScripts[T any](r *reader, n *tree.Node, what string, read func(*tree.Node) T) (all Scripts[T]) {
	n = r.mapping(n, what)
	for i, key := range n.Keys {
		s := &Script[T]{At: key.Place, Path: r.name(key), repeats: n.Items[i].Kind != tree.List}
		for _, item := range list(n.Items[i]) {
			s.Items, s.places = append(s.Items, read(item)), append(s.places, item.Place)
		}
		if len(s.Items) == 0 {
			r.fail(key, "%s has nothing for %s", what, key.Describe())
			continue
		}
		all = append(all, s)
	}
	return all
}
