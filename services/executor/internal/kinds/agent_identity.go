package kinds

import (
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

// asIdentity returns a part of an agent's step as the key that the agent names, if it names one.
// The key is looked up each time and never recorded, since it may be deleted or replaced while a run waits.
func (d *Deps) asIdentity(s *engine.Step) (*engine.Step, error) {
	name, ctx := s.Node.Spec.GetAgent().GetIdentity(), s.Context()
	if name == "" {
		return s, nil
	}
	var key *registryv1.Key
	err := outage.Outlast(ctx, func() (err error) {
		key, err = d.Lookup.GetIdentity(ctx, &registryv1.GetIdentityRequest{Name: name, AuthorRole: s.AuthorRole()})
		return fault.Relay(err)
	})
	if err != nil {
		return nil, err
	}
	return s.WithContext(auth.With(ctx, auth.Principal{Workspace: key.GetWorkspace(), Role: key.GetRole(), Key: key.GetName()})), nil
}
