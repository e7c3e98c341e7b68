package definitions

import (
	"context"
	"fmt"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Validate implements DefinitionService.
func (s *Server) Validate(ctx context.Context, req *registryv1.ValidateRequest) (*registryv1.ValidateResponse, error) {
	sent := s.parse(req.GetSources())
	reply := &registryv1.ValidateResponse{}
	err := s.store.Transact(ctx, func(tx *store.Tx) (err error) {
		reply.Faults, err = s.check(ctx, tx.View, sent)
		return err
	})
	return reply, err
}

// files is the sources of one request, parsed.
type files struct {
	docs   [][]*flow.Document // by file
	faults flow.Faults
}

func (s *Server) parse(sources []*flowv1.Source) files {
	var sent files
	for _, src := range sources {
		docs, faults := flow.Parse(src, s.limits)
		sent.docs, sent.faults = append(sent.docs, docs), append(sent.faults, faults...)
	}
	return sent
}

// check returns every fault that the files would have once published.
func (s *Server) check(ctx context.Context, view *store.View, sent files) (flow.Faults, error) {
	linker := resolve.NewLinker(view, s.limits)
	assume := func(docs []*flow.Document) {
		for _, doc := range docs {
			linker.Assume(doc.Name, doc)
		}
	}
	for _, docs := range sent.docs {
		assume(docs)
	}
	faults := slices.Clone(sent.faults)
	for _, docs := range sent.docs {
		assume(docs) // Of equal names, a file's own is the one that a published flow would lead back to.
		for _, doc := range docs {
			_, found, err := linker.Link(ctx, doc)
			if err != nil {
				return nil, err
			}
			faults = append(faults, found...)
		}
	}
	return faults.Sorted(), nil
}

// duplicates reports the names that an earlier file has taken. Parse reports those within one file.
func (f files) duplicates() flow.Faults {
	type origin struct {
		file int
		doc  *flow.Document
	}
	var faults flow.Faults
	taken := map[[2]string]origin{}
	for file, docs := range f.docs {
		for _, doc := range docs {
			id := [2]string{doc.Kind, doc.Name}
			if first, ok := taken[id]; !ok {
				taken[id] = origin{file, doc}
			} else if first.file != file && doc.Name != "" {
				place := first.doc.Fault("")
				faults = append(faults, doc.Fault(fmt.Sprintf("%s %s is also defined at %s:%d; publish only one of them",
					doc.Kind, fault.Quote(doc.Name), place.GetFilename(), place.GetLine())))
			}
		}
	}
	return faults
}
