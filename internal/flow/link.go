package flow

import (
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// mostDocuments bounds a file, and a bundle, in which overrides can multiply flows.
const mostDocuments = 10_000

// Finder returns the document of a kind that a reference names, or nil if there is none.
// It returns the same pointer each time for one document.
type Finder func(kind, ref string) (*Document, error)

// Link checks root and all that it reaches, and gathers them into a bundle if there is no fault.
// A name is looked up in the file of the document that uses it, and then with find, whose errors Link returns.
func Link(root *Document, find Finder, lim limits.Limits) (*flowv1.Bundle, Faults, error) {
	l := newLinker(find, lim)
	l.bundle.Source = root.Text
	l.link(root, root)
	if l.err != nil || len(l.faults) > 0 || l.incomplete {
		return nil, l.faults.Sorted(), l.err
	}
	return l.bundle, nil, nil
}

func newLinker(find Finder, lim limits.Limits) *linker {
	return &linker{find: find, limits: lim, bundle: &flowv1.Bundle{}, linked: map[*Document]*linked{}, derived: map[derivation]*Document{}}
}

type linker struct {
	find    Finder
	limits  limits.Limits
	bundle  *flowv1.Bundle
	linked  map[*Document]*linked
	derived map[derivation]*Document
	// chain is the documents, before any override, from the root to the present one.
	chain  []*Document
	faults Faults
	// incomplete says that a document has fields which could not be read.
	incomplete bool
	err        error
}

type linked struct {
	unit     *Unit
	compiler *compiler
	position int32
	// height is the most subflows that lie within one another below it.
	height int
}

func (l *linker) link(d, written *Document) *linked {
	pinned := &flowv1.Pinned{Document: d.Proto, Revision: d.Revision, ConnectionRef: d.ConnectionRef, Links: map[string]int32{}}
	self := &linked{position: int32(len(l.bundle.Documents))}
	l.bundle.Documents = append(l.bundle.Documents, pinned)
	l.incomplete = l.incomplete || len(d.broken) > 0
	l.chain = append(l.chain, written)
	r, links := &reporter{doc: d}, map[string]*Unit{}
	for _, use := range d.Uses() {
		if other := l.follow(r, use); other != nil {
			pinned.Links[use.path], links[use.path] = other.position, other.unit
			if self.height = max(self.height, other.height); use.Kind == KindFlow {
				self.height = max(self.height, other.height+1)
			}
		}
	}
	l.chain = l.chain[:len(l.chain)-1]
	self.unit = compileUnit(pinned, links, r, l.limits.Nesting)
	self.compiler, l.faults = r.compiler, append(l.faults, r.faults...)
	l.linked[d] = self
	return self
}

func (l *linker) follow(r *reporter, use Use) *linked {
	written := l.lookUp(r, use)
	if written == nil {
		return nil
	}
	if i := slices.Index(l.chain, written); i >= 0 {
		var names []string
		for _, d := range l.chain[i:] {
			names = append(names, fault.Quote(d.Name))
		}
		r.report(use.path, "%ss may not call each other in a circle: %s -> %s", use.Kind, strings.Join(names, " -> "), names[0])
		return nil
	}
	d := l.override(r, use.path, written)
	other, depth := l.linked[d], 0
	for _, above := range l.chain {
		if above.Kind == KindFlow {
			depth++
		}
	}
	if other != nil {
		depth += other.height
	}
	switch {
	case use.Kind == KindFlow && depth > l.limits.SubflowDepth:
		r.report(use.path, "subflows lie deeper within one another than the limit of %d (--max-subflow-depth)", l.limits.SubflowDepth)
		return nil
	case other != nil:
		return other
	case len(l.bundle.Documents) >= mostDocuments:
		r.report(use.path, "the flow reaches more than %d documents", mostDocuments)
		return nil
	}
	return l.link(d, written)
}

func (l *linker) lookUp(r *reporter, use Use) *Document {
	name, selector := SplitRef(use.Ref)
	var near []string
	for _, sibling := range r.doc.siblings {
		if sibling.Kind == use.Kind {
			if sibling.Name == name && selector == "" {
				return sibling
			}
			near = append(near, sibling.Name)
		}
	}
	if use.Kind == kindAgent {
		for _, agent := range r.doc.Proto.GetFlow().GetAgents() {
			near = append(near, agent.GetName())
		}
	}
	if l.err != nil {
		return nil
	}
	if !documentName.MatchString(name) {
		r.report(use.path, "%s cannot be the name of a %s; this field takes no references", fault.Quote(use.Ref), use.Kind)
		return nil
	}
	var found *Document
	found, l.err = l.find(use.Kind, strings.TrimSuffix(name+"@"+selector, "@"))
	if found == nil && l.err == nil && (!use.Optional || selector != "") {
		hint := ""
		if selector == "" && r.mayHint() {
			hint = suggest.Hint(name, near)
		}
		if use.Kind == KindModel && selector == "" {
			r.report(use.path, notModel+", and no model in this file or in the registry has that name%s", fault.Quote(use.Ref), hint)
			return nil
		}
		r.report(use.path, "no %s %s in this file or in the registry%s", use.Kind, fault.Quote(use.Ref), hint)
	}
	return found
}
