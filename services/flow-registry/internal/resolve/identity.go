package resolve

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

const reasonIdentity = "IDENTITY_DENIED"

// Identity returns the key that an agent names, or a fault if there is none or it may do more than an author of this role.
func Identity(ctx context.Context, view *store.View, name, authorRole string) (*registryv1.Key, error) {
	key, err := view.Key(ctx, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fault.New(codes.PermissionDenied, reasonIdentity, "the identity %s is no key of this workspace", fault.Quote(name))
	case err == nil && store.Expired(key):
		return nil, fault.New(codes.PermissionDenied, reasonIdentity, "the identity %s is a key that has expired", fault.Quote(name))
	case err == nil && !auth.Covers(authorRole, key.GetRole()):
		return nil, fault.New(codes.PermissionDenied, reasonIdentity,
			"the identity %s has the role %s, which exceeds its author's role %s", fault.Quote(name), key.GetRole(), authorRole)
	}
	return key, err
}

// checkIdentities sets the bundle's author_role, and returns a fault for each identity that exceeds it.
func (l *Linker) checkIdentities(ctx context.Context, root *flow.Document, bundle *flowv1.Bundle) (faults flow.Faults, _ error) {
	names := flow.Identities(bundle)
	if len(names) == 0 {
		return nil, nil
	}
	role, least, err := l.leastAuthor(ctx, bundle)
	if err != nil {
		return nil, err
	}
	bundle.AuthorRole = role
	for _, name := range names {
		switch _, err := Identity(ctx, l.view, name, role); {
		case fault.Reason(err) == reasonIdentity:
			faults = append(faults, root.Fault(err.Error()+least))
		case err != nil:
			return nil, err
		}
	}
	return faults, nil
}

// leastAuthor returns the least role among those who decide what a bundle's agents do, and a remark if that is not the root's author.
// Each flow, agent and tool counts, since one may be a tool of the agent or override its fields.
func (l *Linker) leastAuthor(ctx context.Context, bundle *flowv1.Bundle) (least, remark string, err error) {
	least = auth.Admin
	for i, pinned := range bundle.GetDocuments() {
		doc, role := pinned.GetDocument(), auth.From(ctx).Role
		if doc.GetFlow() == nil && doc.GetAgent() == nil && doc.GetTool() == nil && i > 0 {
			continue
		}
		kind := flow.KindOf(doc)
		if pinned.GetRevision() != 0 {
			if role, err = l.view.AuthorRole(ctx, kind, doc.GetName(), pinned.GetRevision()); err != nil {
				return "", "", err
			}
		}
		if !auth.Covers(role, least) {
			if least = role; i > 0 {
				remark = fmt.Sprintf(" (the %s %s was published with the role %s)", kind, fault.Quote(doc.GetName()), role)
			}
		}
	}
	return least, remark, nil
}
