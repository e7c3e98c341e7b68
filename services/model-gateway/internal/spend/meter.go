// Package spend counts what model calls use and cost, and keeps them within budgets.
package spend

import (
	"context"
	"embed"
	"log/slog"
	"sync/atomic"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
)

//go:embed migrations
var migrations embed.FS

// The reasons with which a budget refuses a call.
const (
	ReasonExceeded = "BUDGET_EXCEEDED"
	ReasonUnpriced = "MODEL_UNPRICED"
)

const (
	workspacesKept = 4096
	budgetAge      = 2 * time.Second
)

// Meter charges calls, and serves SpendingService.
type Meter struct {
	modelv1.UnimplementedSpendingServiceServer

	db     sqldb.DB
	prices price.Table
	log    *slog.Logger
	ledger *ledger
	// budgeted holds, by workspace, the keys that have a budget. It spares all other calls the database.
	budgeted atomic.Pointer[cache.Recent[map[string]bool]]
}

// Open brings the tables up to date. The caller must close the meter before the database.
func Open(ctx context.Context, db sqldb.DB, prices price.Table, log *slog.Logger) (*Meter, error) {
	m := &Meter{db: db, prices: prices, log: log, ledger: &ledger{db: db, log: log}}
	m.forgetBudgets()
	return m, Schema().Migrate(ctx, db)
}

// Close writes the usage that is still in memory.
func (m *Meter) Close() error { return m.ledger.close() }

func (m *Meter) forgetBudgets() {
	m.budgeted.Store(cache.NewRecent[map[string]bool](workspacesKept, budgetAge))
}

// Charge is one try of a call.
type Charge struct {
	meter    *Meter
	account  account
	price    *price.Price // nil for a model without one
	reserved reservation
}

// Bound returns the most that a call to a model with this price may use.
type Bound func(*price.Price) (price.Use, error)

// Begin admits a call. Only under a budget does it ask bound, and reserve what that would cost. If it succeeds, Done or Failed must follow.
func (m *Meter) Begin(ctx context.Context, model *route.Model, origin *modelv1.Origin, bound Bound) (Charge, error) {
	caller := auth.From(ctx)
	c := Charge{
		meter:   m,
		account: account{caller.Workspace, caller.Key, origin.GetFlow(), model.Name, time.Now().Unix() / secondsInDay},
		price:   m.prices.Find(model.Connection, model.Endpoint.Connection.Type, model.ID),
	}
	budgeted, err := m.budgeted.Load().Get(ctx, caller.Workspace, m.loadBudgeted)
	if err != nil || !budgeted[""] && !budgeted[caller.Key] || c.price != nil && c.price.Free() {
		return c, err
	}
	var most price.Amount
	if c.price != nil {
		use, err := bound(c.price)
		if err != nil {
			return c, err
		}
		most = c.price.Greatest(use)
	}
	if most == 0 {
		return c, fault.Refused(ReasonUnpriced, "model %s has no price for this call, so a budget cannot hold it; add one to the file of --model-prices", fault.Quote(model.Name))
	}
	c.reserved, err = reserve(ctx, m.db, c.account, most)
	return c, err
}

func (m *Meter) loadBudgeted(ctx context.Context) (map[string]bool, error) {
	keys, err := sqldb.All(ctx, m.db, sqldb.Column[string], `SELECT key_name FROM model_budgets WHERE workspace = $1`, auth.From(ctx).Workspace)
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set, err
}

// Done counts a call that succeeded, and returns its usage with the cost. extra holds its images or searches.
func (c *Charge) Done(ctx context.Context, usage *modelv1.Usage, extra price.Use) *modelv1.Usage {
	if usage == nil {
		usage = &modelv1.Usage{}
	}
	use := extra
	use.Input, use.Output = int64(usage.GetInputTokens()), int64(usage.GetOutputTokens())
	use.CacheRead, use.CacheWrite = int64(usage.GetCacheReadTokens()), int64(usage.GetCacheWriteTokens())
	counted := sums{calls: 1, unpriced: 1, input: use.Input, output: use.Output}
	if c.price != nil {
		counted.unpriced, counted.cost = 0, c.price.Cost(use)
		usage.Cost = counted.cost.Dollars()
	}
	c.meter.ledger.add(c.account, counted)
	if counted.cost > 0 { // Otherwise the provider did not say what was used, and the reservation stands.
		c.settle(ctx, counted.cost)
	}
	return usage
}

// Failed counts a call that did not succeed. The reservation stands unless the call was turned away before any of its answer began.
func (c *Charge) Failed(ctx context.Context, err error, began bool) {
	c.meter.ledger.add(c.account, sums{calls: 1, failed: 1})
	switch provider.FailureIn(err) {
	case provider.Failure{}, provider.Silent, provider.CutShort, provider.Refused, provider.Empty, provider.Garbled, provider.TooLarge:
	default:
		if !began {
			c.settle(ctx, 0)
		}
	}
}

func (c *Charge) settle(ctx context.Context, cost price.Amount) {
	if err := c.reserved.settle(ctx, c.meter.db, c.account.workspace, cost); err != nil {
		c.meter.log.WarnContext(ctx, "a call stays charged to its budget at what it reserved", "workspace", c.account.workspace, "error", err)
	}
}
