package memory

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/userdb"
)

const (
	turnsAtOnce = 32
	// appendOnce pushes first, so that an id is never noted for a turn that was refused.
	appendOnce = `if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 0 then
	redis.call('RPUSH', KEYS[1], ARGV[2])
	redis.call('SADD', KEYS[2], ARGV[1])
end
return 0`
)

// lists keeps a history in Redis, as a list of its turns and a set of their ids.
type lists struct {
	pools *userdb.Pools
	conn  *connection.Connection
}

func (l lists) run(ctx context.Context, key Key, work func(ctx context.Context, client *redis.Client, turns, ids string) error) error {
	prefix := "headrace:memory:{" + key.digest() + "}:"
	return exchange(ctx, l.conn, func(ctx context.Context) error {
		return l.pools.Redis(l.conn, func(client *redis.Client) error { return work(ctx, client, prefix+"turns", prefix+"ids") })
	})
}

func (l lists) Append(ctx context.Context, key Key, id string, turn []Message) error {
	return l.run(ctx, key, func(ctx context.Context, client *redis.Client, turns, ids string) error {
		return client.Eval(ctx, appendOnce, []string{turns, ids}, id, Encode(turn)).Err()
	})
}

// Latest counts from the list's start, where turns that are added meanwhile move nothing.
func (l lists) Latest(ctx context.Context, key Key, limit int, visit func([]Message) bool) error {
	return l.run(ctx, key, func(ctx context.Context, client *redis.Client, turns, _ string) error {
		end, err := client.LLen(ctx, turns).Result()
		for first := max(end-int64(limit), 0); err == nil && end > first; end -= turnsAtOnce {
			var page []string
			page, err = client.LRange(ctx, turns, max(end-turnsAtOnce, first), end-1).Result()
			for _, encoded := range slices.Backward(page) {
				if turn, err := Decode([]byte(encoded)); err != nil || !visit(turn) {
					return err
				}
			}
		}
		return err
	})
}

func (l lists) Clear(ctx context.Context, key Key) error {
	return l.run(ctx, key, func(ctx context.Context, client *redis.Client, turns, ids string) error {
		return client.Del(ctx, turns, ids).Err()
	})
}
