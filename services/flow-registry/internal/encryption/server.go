// Package encryption serves EncryptionService: the rotation of the key that protects secrets.
package encryption

import (
	"context"
	"errors"
	"maps"
	"slices"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/vault"
)

// Server serves EncryptionService.
type Server struct {
	registryv1.UnimplementedEncryptionServiceServer

	store *store.Store
	ring  *vault.Ring
	renew func() error
}

// NewServer returns a server on records. Unless it is nil, renew gives the ring a new primary key.
func NewServer(records *store.Store, ring *vault.Ring, renew func() error) *Server {
	return &Server{store: records, ring: ring, renew: renew}
}

// GetEncryptionStatus implements EncryptionService.
func (s *Server) GetEncryptionStatus(ctx context.Context, _ *registryv1.GetEncryptionStatusRequest) (*registryv1.EncryptionStatus, error) {
	held, err := s.ring.Reload()
	if err != nil {
		return nil, err
	}
	use, err := s.store.KeyUse(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, key := range held {
		ids = append(ids, key.ID())
	}
	needed := slices.Concat([]string{use.Active}, slices.Sorted(maps.Keys(use.Secrets)), slices.Sorted(maps.Keys(use.Replicas)))
	status := &registryv1.EncryptionStatus{Complete: new(true)}
	for _, id := range needed {
		if id != ids[0] {
			status.Complete = new(false)
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for i, id := range ids {
		status.Keys = append(status.Keys, &registryv1.EncryptionKey{
			Id: id, Primary: i == 0, Active: id == use.Active, Secrets: new(use.Secrets[id]), Replicas: new(use.Replicas[id]),
		})
	}
	return status, nil
}

// RotateEncryptionKey implements EncryptionService.
func (s *Server) RotateEncryptionKey(ctx context.Context, _ *registryv1.RotateEncryptionKeyRequest) (*registryv1.EncryptionStatus, error) {
	if err := s.renewIfDue(ctx); err != nil {
		return nil, err
	}
	primary := s.ring.Primary()
	err := s.store.Activate(ctx, primary, func(replicas map[string]int32) error {
		if delete(replicas, primary.ID()); len(replicas) == 0 {
			return nil
		}
		return fault.Refused("REPLICAS_DISAGREE", "the registry's replicas do not all have the same --encryption-key; finish restarting them first (one that was killed counts for %s)", store.ReplicaSilence)
	})
	if err != nil {
		return nil, err
	}
	resealed, err := s.store.Reseal(ctx)
	if unreadable, ok := errors.AsType[*store.UnreadableError](err); ok {
		return nil, fault.Refused("SECRET_UNREADABLE", "%v; delete that connection, and rotate again", unreadable)
	} else if err != nil {
		return nil, err
	}
	status, err := s.GetEncryptionStatus(ctx, nil)
	if err == nil {
		status.Reencrypted = resealed
	}
	return status, err
}

// renewIfDue makes a new key where the server keeps its own, unless an earlier rotation is still to be finished.
func (s *Server) renewIfDue(ctx context.Context) error {
	if s.renew == nil {
		return nil
	}
	status, err := s.GetEncryptionStatus(ctx, nil)
	if err != nil || !status.GetComplete() {
		return err
	}
	if status.GetKeys()[0].GetReplicas() > 0 {
		return fault.Refused("REPLICAS_DISAGREE", "a server on this database got its key from --encryption-key, and would not learn of a new one in the data folder; restart it with the new key instead")
	}
	if err := s.renew(); err != nil {
		return err
	}
	_, err = s.ring.Reload()
	return err
}
