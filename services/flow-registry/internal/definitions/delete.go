package definitions

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// usersNamed is how many users a refusal lists.
const usersNamed = 10

// DeleteDefinition implements DefinitionService.
func (s *Server) DeleteDefinition(ctx context.Context, req *registryv1.DeleteDefinitionRequest) (*emptypb.Empty, error) {
	if _, err := bareName(req.GetKind(), req.GetName()); err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.Transact(ctx, func(tx *store.Tx) error {
		d, err := resolve.Revision(ctx, tx.View, req.GetKind(), req.GetName())
		if err != nil {
			return err
		}
		if err := checkEtag(d, req.GetEtag()); err != nil {
			return err
		}
		if err := checkUnused(ctx, tx.View, d, ""); err != nil {
			return err
		}
		tx.Delete(d.GetKind(), d.GetName())
		if d.GetKind() == flow.KindConnection {
			tx.DeleteSecrets(d.GetName())
		}
		return nil
	})
}

// checkUnused refuses if another definition needs d or, given an alias, that alias of it.
func checkUnused(ctx context.Context, view *store.View, d *registryv1.Definition, alias string) error {
	users, err := view.Users(ctx, d.GetKind(), d.GetName(), alias, usersNamed+1)
	if err != nil || len(users) == 0 {
		return err
	}
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = fmt.Sprintf("%s %q (revision %d)", user.Kind, user.Name, user.Revision)
	}
	if len(names) > usersNamed {
		names[usersNamed] = "and others"
	}
	used := d.GetName()
	if alias != "" {
		used += "@" + alias
	}
	return fault.Refused("DEFINITION_IN_USE", "%s %q is used by %s; change or delete what uses it first", d.GetKind(), used, strings.Join(names, ", "))
}
