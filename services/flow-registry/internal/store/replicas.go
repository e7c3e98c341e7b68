package store

import (
	"context"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	// AnnounceInterval is how often a replica says which primary key it has.
	AnnounceInterval = 5 * time.Second
	// ReplicaSilence is how long after that it still counts as running.
	ReplicaSilence = 4 * AnnounceInterval
)

// Announce says that a replica runs with the ring's primary key. It fails if the ring lacks the active key.
func (s *Store) Announce(ctx context.Context, replica string) error {
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		// With this lock, a rotation either sees the replica or is seen by it.
		if _, err := activeKey(ctx, q, s.ring); err != nil {
			return err
		}
		_, err := q.Exec(ctx, `INSERT INTO registry_replicas (replica, key_id, seen_time) VALUES ($1, $2, {now})
			ON CONFLICT (replica) DO UPDATE SET seen_time = excluded.seen_time`, replica, s.ring.Primary().ID())
		return err
	})
}

// Withdraw says that a replica has stopped, and forgets those that stopped without a word.
func (s *Store) Withdraw(ctx context.Context, replica string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM registry_replicas WHERE replica = $1 OR seen_time < {now} - $2`, replica, time.Hour.Microseconds())
	return err
}

func liveReplicas(ctx context.Context, q sqldb.Querier) (map[string]int32, error) {
	byKey := map[string]int32{}
	return byKey, countByKey(ctx, q, byKey, `SELECT key_id, count(*) FROM registry_replicas WHERE seen_time > {now} - $1 GROUP BY key_id`, ReplicaSilence.Microseconds())
}
