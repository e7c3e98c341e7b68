package spend

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
)

const (
	flushInterval = time.Second
	// writePatience bounds a write that must outlive its caller.
	writePatience = 10 * time.Second
	secondsInDay  = 24 * 60 * 60
)

// account is a row of the usage table.
type account struct {
	workspace, key, flow, model string
	day                         int64 // since 1970
}

type sums struct {
	calls, failed, unpriced, input, output int64
	cost                                   price.Amount
}

// ledger sums usage in memory, and writes it within flushInterval. It runs nothing while it is empty.
type ledger struct {
	db  sqldb.DB
	log *slog.Logger

	// writing makes a flush wait for the one before it, so that its caller then reads all.
	writing sync.Mutex
	mu      sync.Mutex
	pending map[account]sums
	closed  bool
}

func (l *ledger) add(a account, s sums) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[account]sums{}
		time.AfterFunc(flushInterval, l.flushLater)
	}
	old := l.pending[a]
	l.pending[a] = sums{old.calls + s.calls, old.failed + s.failed, old.unpriced + s.unpriced, old.input + s.input, old.output + s.output, old.cost + s.cost}
}

func (l *ledger) flushLater() {
	l.mu.Lock()
	closed := l.closed
	l.mu.Unlock()
	if closed {
		return
	}
	if err := l.flush(context.Background()); err != nil {
		l.log.Warn("model usage could not be written", "error", err)
	}
}

// flush writes what has gathered, and keeps it for the next time if the database is down.
func (l *ledger) flush(ctx context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	batch := l.pending
	l.pending = nil
	l.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	// Replicas lock rows in one order, and so never deadlock.
	accounts := slices.SortedFunc(maps.Keys(batch), func(a, b account) int {
		return cmp.Or(cmp.Compare(a.workspace, b.workspace), cmp.Compare(a.day, b.day), cmp.Compare(a.key, b.key), cmp.Compare(a.flow, b.flow), cmp.Compare(a.model, b.model))
	})
	statements := make([]sqldb.Statement, len(accounts))
	for i, a := range accounts {
		s := batch[a]
		statements[i] = sqldb.Statement{Query: `
			INSERT INTO model_usage AS u (workspace, day, key_name, flow, model, calls, failed_calls, unpriced_calls, input_tokens, output_tokens, cost)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
			ON CONFLICT (workspace, day, key_name, flow, model) DO UPDATE SET calls = u.calls + $6, failed_calls = u.failed_calls + $7,
				unpriced_calls = u.unpriced_calls + $8, input_tokens = u.input_tokens + $9, output_tokens = u.output_tokens + $10, cost = u.cost + $11`,
			Args: []any{a.workspace, dayOf(time.Unix(a.day*secondsInDay, 0)), a.key, a.flow, a.model, s.calls, s.failed, s.unpriced, s.input, s.output, int64(s.cost)}}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writePatience)
	defer cancel()
	_, err := l.db.Batch(ctx, statements)
	if err != nil && (fault.Unavailable(err) || ctx.Err() != nil) {
		for a, s := range batch {
			l.add(a, s)
		}
	}
	return err
}

func (l *ledger) close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	return l.flush(context.Background())
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }
