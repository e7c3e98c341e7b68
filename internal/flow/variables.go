package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// variable is a node's key, as templates read it.
type variable struct {
	node *Node
	key  string
}

// identifier is a name as a template spells it.
func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return r
		}
		return '_'
	}, name)
}

func (c *compiler) declareVariables() {
	c.variables = map[string][]variable{}
	spelt := map[string]*Node{}
	for _, n := range c.flow.Nodes {
		if c.byName[n.Name] != n {
			continue
		}
		underscored := strings.ReplaceAll(n.Name, " ", "_")
		if first := spelt[underscored]; first != nil {
			c.report(join(n.path, "name"), "templates would spell both this name and %s as %s; rename one", first, underscored)
			continue
		}
		spelt[underscored] = n
		if n.Kind == kindUnsupported {
			c.unsupported = append(c.unsupported, n)
		}
		prefix := identifier(n.Name) + "_"
		for _, key := range n.keys {
			name := prefix + identifier(norm.NFC.String(key))
			c.variables[name] = append(c.variables[name], variable{n, key})
		}
	}
	slices.SortStableFunc(c.unsupported, func(a, b *Node) int { return len(b.Name) - len(a.Name) })
}

// Variable implements expr.Binder.
func (b *binder) Variable(name string, path []string) (*expr.Ref, error) {
	name = norm.NFC.String(name)
	switch meanings := b.variables[name]; {
	case len(meanings) > 1:
		return nil, fmt.Errorf("%s may mean the %s of %s or the %s of %s; rename one of those nodes", name, meanings[0].key, meanings[0].node, meanings[1].key, meanings[1].node)
	case len(meanings) == 1 && b.isBuiltIn(name):
		return nil, fmt.Errorf("%s may mean the built-in key or the %s of %s; rename that node", name, meanings[0].key, meanings[0].node)
	case len(meanings) == 1:
		return b.nodeKey(meanings[0].node, meanings[0].key, path)
	case b.isBuiltIn(name):
		return b.builtIn(name, path)
	}
	for _, n := range b.unsupported {
		if key, ok := strings.CutPrefix(name, identifier(n.Name)+"_"); ok {
			return b.nodeKey(n, key, path)
		}
	}
	if b.nameless && strings.Contains(name, "_") {
		return &expr.Ref{}, nil
	}
	if !b.mayHint() {
		return nil, fmt.Errorf("no variable %s", fault.Quote(name))
	}
	meant := name
	for _, n := range b.flow.Nodes {
		switch spelt := identifier(n.Name); {
		case n.anyKey && strings.HasPrefix(name, spelt+"_"):
			return &expr.Ref{}, nil // Its keys cannot be known, and its own fault has been reported.
		case name == spelt:
			meant = spelt + "_" + append(slices.Clip(path), "output")[0]
		case n == b.reader.Graph.Loop && (name == "item" || name == "index"):
			meant = spelt + "_" + name
		}
	}
	candidates := slices.Concat(builtIn, b.locals, slices.Sorted(maps.Keys(b.variables)))
	return nil, fmt.Errorf("no variable %s%s", fault.Quote(name), suggest.Hint(meant, candidates))
}
