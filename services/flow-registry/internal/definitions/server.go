// Package definitions serves DefinitionService and FlowService.
package definitions

import (
	"slices"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

const reasonInvalid = "INVALID_REQUEST"

// Server serves DefinitionService, for documents of every kind.
type Server struct {
	registryv1.UnimplementedDefinitionServiceServer

	store  *store.Store
	limits limits.Limits
}

// NewServer returns a server on records.
func NewServer(records *store.Store, lim limits.Limits) *Server {
	return &Server{store: records, limits: lim}
}

func checkKind(kind string) error {
	if kinds := flow.Kinds(); !slices.Contains(kinds, kind) {
		return fault.Invalid(reasonInvalid, "there is no kind %s%s", fault.Quote(kind), suggest.HintOrList(kind, kinds))
	}
	return nil
}

// bareName reads the name in a call that concerns a whole definition, where a revision would mislead.
func bareName(kind, ref string) (string, error) {
	name, selector := flow.SplitRef(ref)
	if selector != "" {
		return "", fault.Invalid(reasonInvalid, "name: this call concerns every revision, so write %s, not %s", fault.Quote(name), fault.Quote(ref))
	}
	return name, checkKind(kind)
}

// checkEtag accepts any revision of a definition, since they share one etag. An empty etag asks for no check.
func checkEtag(d *registryv1.Definition, etag string) error {
	if etag != "" && etag != d.GetEtag() {
		return conflict(d.GetKind(), d.GetName(), "has changed since it was read; read it again")
	}
	return nil
}

func conflict(kind, name, what string) error {
	return fault.New(codes.Aborted, "ETAG_MISMATCH", "%s %s %s", kind, fault.Quote(name), what)
}
