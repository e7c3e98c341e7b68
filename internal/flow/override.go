package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// derivation identifies a flow with some overrides.
type derivation struct {
	written   *Document
	overrides string
}

// override returns child as the subflow node whose field is at path changes it.
// The new values keep their places in the parent's file, so their faults are reported there.
func (l *linker) override(r *reporter, path string, child *Document) *Document {
	holder, isSubflow := strings.CutSuffix(path, "subflow.flow")
	path = holder + "subflow.overrides"
	overrides := r.doc.root
	for step := range strings.SplitSeq(path, ".") {
		overrides = overrides.Child(step)
	}
	if !isSubflow || overrides == nil || len(overrides.Keys) == 0 {
		return child
	}
	key := derivation{child, string(value.JSON(overrides.Value()))}
	if known := l.derived[key]; known != nil {
		return known
	}
	root := child.root
	for i, key := range overrides.Keys {
		if r.full() {
			break
		}
		at, problem := overridden(child, key.Text)
		if problem == "" {
			problem = missingEntry(root, at)
		}
		if problem != "" {
			r.add(key.Place, path, "the override %s: %s", key.Describe(), problem)
		} else {
			root = root.With(at, withKeyPlace(overrides.Items[i], key))
		}
	}
	derived, faults := decodeDocument(root, l.limits)
	if r.faults = append(r.faults, faults...); derived == nil {
		return child
	}
	derived.Revision, derived.siblings = child.Revision, child.siblings
	l.derived[key] = derived
	return derived
}

// missingEntry objects to a path that leads past the end of a list, since an override replaces entries and adds none.
func missingEntry(n *tree.Node, path []string) (problem string) {
	for i, step := range path {
		if n != nil && n.Kind == tree.List && n.Child(step) == nil {
			return fmt.Sprintf("%s has no entry %s; its %d are counted from 0", path[i-1], fault.Quote(step), len(n.Items))
		}
		n = n.Child(step)
	}
	return ""
}

// withKeyPlace gives a value that was left empty, and so has no place of its own, that of its key.
func withKeyPlace(v, key *tree.Node) *tree.Node {
	if v.Kind == tree.Null {
		return &tree.Node{Place: key.Place, Faulty: v.Faulty}
	}
	return v
}

// overridden returns the path in child of the field that "Node~field" names: one of the node's kind, or an error setting.
func overridden(child *Document, key string) (path []string, problem string) {
	name, setting, ok := strings.Cut(norm.NFC.String(key), "~")
	if !ok {
		return nil, `write it as "Node~field"`
	}
	var names []string
	for _, node := range child.Proto.GetFlow().GetNodes() {
		names = append(names, norm.NFC.String(node.GetName()))
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, "the flow " + fault.Quote(child.Name) + " has no node " + fault.Quote(name) + suggest.Hint(name, names)
	}
	node, steps := child.Proto.GetFlow().GetNodes()[i], strings.Split(setting, ".")
	path = []string{"nodes", strconv.Itoa(i)}
	var choices []string
	if kind := kindOf(node); kind != nil {
		if choices = fieldNames(kind.Message().Fields()); slices.Contains(choices, steps[0]) {
			return slices.Concat(path, []string{string(kind.Name())}, steps), ""
		}
	}
	for _, f := range fieldsOf((&flowv1.Node{}).ProtoReflect().Descriptor()) {
		if f.ContainingOneof() == nil && f.Name() != "name" {
			choices = append(choices, string(f.Name()))
		}
	}
	if slices.Contains(choices, steps[0]) {
		return append(path, steps...), ""
	}
	return nil, "the node " + fault.Quote(name) + " has no field " + fault.Quote(steps[0]) + suggest.HintOrList(steps[0], choices)
}
