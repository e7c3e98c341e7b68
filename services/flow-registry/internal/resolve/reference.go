// Package resolve turns references into revisions, and revisions into documents.
package resolve

import (
	"context"
	"errors"
	"fmt"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// suggestionPool bounds the names that a misspelt one is compared with.
const suggestionPool = 5000

// Revision returns the revision that ref names. If there is none, the fault's reason is KIND_NOT_FOUND.
func Revision(ctx context.Context, view *store.View, kind, ref string) (*registryv1.Definition, error) {
	name, selector := flow.SplitRef(ref)
	found, err := view.Revision(ctx, kind, name, selector)
	if !errors.Is(err, store.ErrNotFound) {
		return found, err
	}
	missing := fault.NotFound(strings.ToUpper(kind)+"_NOT_FOUND", kind, name)
	if selector != "" {
		if current, err := view.Revision(ctx, kind, name, ""); err == nil {
			missing.Message = fmt.Sprintf("%s %s has no revision or alias %s; its current revision is %d",
				kind, fault.Quote(name), fault.Quote(selector), current.GetRevision())
			return nil, missing
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	names, err := view.Names(ctx, kind, suggestionPool)
	if err != nil {
		return nil, err
	}
	missing.Message += suggest.Hint(name, names)
	return nil, missing
}

// Ref returns the reference that names exactly this revision.
func Ref(d *registryv1.Definition) string {
	return fmt.Sprintf("%s@%d", d.GetName(), d.GetRevision())
}

// Stored reads a revision's source. It was valid when it was published, so it fails only if limits or the language have changed.
func Stored(d *registryv1.Definition, lim limits.Limits) (*flow.Document, error) {
	doc, err := First(d.GetKind(), &flowv1.Source{Filename: Ref(d), Text: d.GetSource()}, lim)
	if err != nil {
		return nil, err
	}
	doc.Revision = d.GetRevision()
	if doc.Kind == flow.KindConnection {
		doc.ConnectionRef = Ref(d)
	}
	return doc, nil
}

// First returns a source's first document of a kind, or an INVALID_FLOW fault.
func First(kind string, src *flowv1.Source, lim limits.Limits) (*flow.Document, error) {
	docs, faults := flow.Parse(src, lim)
	doc, faults := Pick(kind, src, docs, faults)
	return doc, faults.Err()
}

// Pick returns the first document of a kind from what Parse returned. If there is none, the faults say why.
func Pick(kind string, src *flowv1.Source, docs []*flow.Document, faults flow.Faults) (*flow.Document, flow.Faults) {
	for _, doc := range docs {
		if doc.Kind == kind {
			return doc, faults
		}
	}
	if len(faults) == 0 {
		faults = flow.Faults{{Filename: src.GetFilename(), Line: 1, Column: 1, Message: "the file holds no " + kind}}
	}
	return nil, faults
}
