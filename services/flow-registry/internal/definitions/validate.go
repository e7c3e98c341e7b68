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
		if reply.Faults, err = s.check(ctx, tx.View, sent); err == nil {
			reply.Keys, err = s.stateKeys(ctx, tx.View, slices.Concat(sent.docs...), req.GetKeysFor())
		}
		return err
	})
	return reply, err
}

// stateKeys lists what some nodes of the first flow may read.
func (s *Server) stateKeys(ctx context.Context, view *store.View, docs []*flow.Document, nodes []string) (map[string]*registryv1.StateKeys, error) {
	first := slices.IndexFunc(docs, func(doc *flow.Document) bool { return doc.Kind == flow.KindFlow })
	if first < 0 || len(nodes) == 0 {
		return nil, nil
	}
	linker := resolve.NewLinker(view, s.limits)
	for _, doc := range docs {
		linker.Assume(doc.Name, doc)
	}
	readable, err := linker.Readable(ctx, docs[first], nodes)
	byNode := map[string]*registryv1.StateKeys{}
	for node, keys := range readable {
		list := &registryv1.StateKeys{}
		for _, k := range keys {
			list.Keys = append(list.Keys, &registryv1.StateKey{Key: k.Key, Text: k.Text, Template: k.Template, Node: k.Node, Description: k.Description})
		}
		byNode[node] = list
	}
	return byNode, err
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
