package resolve

import (
	"context"
	"errors"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

type key struct{ kind, ref string }

// Linker checks documents against one state of a workspace. It reads each revision once.
type Linker struct {
	view    *store.View
	limits  limits.Limits
	assumed map[key]*flow.Document
	stored  map[key]*flow.Document // nil for a reference to nothing
}

// NewLinker returns a linker that reads view.
func NewLinker(view *store.View, lim limits.Limits) *Linker {
	return &Linker{view: view, limits: lim, assumed: map[key]*flow.Document{}, stored: map[key]*flow.Document{}}
}

// Assume makes ref lead to doc, from stored revisions too, as it will after a change. A cycle that
// the change would close passes through doc, so linking doc finds it.
func (l *Linker) Assume(ref string, doc *flow.Document) {
	l.assumed[key{doc.Kind, ref}] = doc
}

// Link checks root and all that it reaches.
func (l *Linker) Link(ctx context.Context, root *flow.Document) (*flowv1.Bundle, flow.Faults, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	bundle, faults, err := flow.Link(root, l.finder(ctx), l.limits)
	if bundle == nil {
		return nil, faults, err
	}
	if faults, err = l.checkIdentities(ctx, root, bundle); err != nil || len(faults) > 0 {
		return nil, faults, err
	}
	return bundle, nil, nil
}

// Readable lists the state keys that some nodes of root may read.
func (l *Linker) Readable(ctx context.Context, root *flow.Document, nodes []string) (map[string][]flow.StateKey, error) {
	return flow.Readable(root, nodes, l.finder(ctx), l.limits)
}

func (l *Linker) finder(ctx context.Context) flow.Finder {
	return func(kind, ref string) (*flow.Document, error) { return l.find(ctx, key{kind, ref}) }
}

// Document returns a revision's document: the same one, by whichever reference it is reached.
func (l *Linker) Document(d *registryv1.Definition) (doc *flow.Document, err error) {
	exact := key{d.GetKind(), Ref(d)}
	if doc = l.stored[exact]; doc == nil {
		if doc, err = Stored(d, l.limits); err == nil {
			l.stored[exact] = doc
		}
	}
	return doc, err
}

func (l *Linker) find(ctx context.Context, k key) (*flow.Document, error) {
	if doc, ok := l.assumed[k]; ok {
		return doc, nil
	}
	if doc, ok := l.stored[k]; ok {
		return doc, nil
	}
	name, selector := flow.SplitRef(k.ref)
	revision, err := l.view.Revision(ctx, k.kind, name, selector)
	var doc *flow.Document
	if err == nil {
		doc, err = l.Document(revision)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	l.stored[k] = doc
	return doc, nil
}
