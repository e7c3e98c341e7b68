package flow

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// StateKey is a key that a node may read, as each syntax spells it.
type StateKey struct {
	// Template is empty if no template can name the key.
	Key, Text, Template string
	// Node is empty for a built-in key.
	Node, Description string
}

var keyDescriptions = map[string]string{
	"input":          "The run's input.",
	"current_output": "What arrived at this node.",
	"run.id":         "The id of the run.",
	"run.session_id": "The id of the run's session.",
	"run.files":      "The files that the run was given.",
	"run.step_key":   "A key that is the same for every attempt of this step.",
	"output":         "What the node passed on.",
	"error":          "The failure that was handled, if there was one.",
	"loop_count":     "Counts the passes of the cycle that the node is in.",
}

// Readable lists the keys that each of the named nodes of a flow may read. It makes the best of a flow with faults.
func Readable(root *Document, names []string, find Finder, lim limits.Limits) (map[string][]StateKey, error) {
	l := newLinker(find, lim)
	c := l.link(root, root).compiler
	if l.err != nil || c == nil {
		return nil, l.err
	}
	c.hints = mostHints // Nobody reads why a key is refused.
	keys := map[string][]StateKey{}
	for _, name := range names {
		if n := c.byName[norm.NFC.String(name)]; n != nil {
			b := &binder{compiler: c, holder: n, reader: n}
			keys[name] = append(b.builtInKeys(), b.nodeKeys()...)
		}
	}
	return keys, nil
}

func (b *binder) builtInKeys() (keys []StateKey) {
	paths := [][]string{{"current_output"}, {"input"}}
	within := func(name string, fields []string) {
		for _, field := range fields {
			paths = append(paths, []string{name, field})
		}
	}
	if b.flow.Input != nil {
		within("input", b.flow.Input.Fields())
	}
	if len(b.nearestError().Slots) > 0 {
		paths = append(paths, []string{"error"})
	}
	within("session", slices.Sorted(maps.Keys(b.sessionVariables)))
	within("run", runKeys)
	for _, path := range paths {
		variable := strings.Join(path, ".")
		if len(path) > 1 && identifier(path[1]) != path[1] {
			variable = path[0] + "[" + string(value.JSON(path[1])) + "]"
		}
		if key, ok := b.spell(path, variable); ok {
			key.Description = keyDescriptions[key.Key]
			keys = append(keys, key)
		}
	}
	return keys
}

func (b *binder) nodeKeys() (keys []StateKey) {
	// Where the graph has faults the binder lets every key pass, so the edges decide.
	_, before := search([]*Node{b.reader}, upstream, func(*Edge) bool { return true })
	for _, n := range b.flow.Nodes {
		if !before[n] || b.byName[n.Name] != n {
			continue
		}
		for _, name := range n.keys {
			if !b.worthReading(n, name) {
				continue
			}
			if key, ok := b.spell([]string{n.Name, name}, identifier(n.Name)+"_"+identifier(name)); ok {
				key.Node, key.Description = n.Name, describeKey(n, name)
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// worthReading leaves out the keys that never change, and those of the reader unless a cycle is known to lead back to it.
func (b *binder) worthReading(n *Node, key string) bool {
	switch {
	case key == "loop_count":
		return n.Cycle != nil
	case n == b.reader && n.Cycle == nil:
		return false
	default:
		return key != "error" || n.Spec.GetOnError() != "stop"
	}
}

// spell compiles each spelling, and so offers only what validation accepts.
func (b *binder) spell(path []string, variable string) (StateKey, bool) {
	key := StateKey{Key: strings.Join(path, ".")}
	key.Text = "{" + key.Key + "}"
	if _, problems := expr.Key(key.Key, b); len(problems) > 0 {
		return key, false
	}
	template := "{{ " + variable + " }}"
	if _, problems := expr.Template(template, b); len(problems) == 0 {
		key.Template = template
	}
	return key, true
}

func describeKey(n *Node, key string) string {
	for _, info := range kindInfo(kindOf(n.Spec)).GetKeys() {
		if info.GetName() == key {
			return info.GetDescription()
		}
	}
	if key == "input" || key == "current_output" {
		return "" // A field of its answer, and not the built-in key.
	}
	return keyDescriptions[key]
}
