package spend

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
)

const selectBudgets = `SELECT key_name, period, allowed, spent, first_day, epoch, {now} FROM model_budgets WHERE workspace = $1`

// budget is a row, as it stands in the present period by the database's clock.
type budget struct {
	key, period, firstDay, epoch string
	allowed, spent               price.Amount
	resets                       time.Time
}

func scanBudget(row sqldb.Row) (*budget, error) {
	b, now := &budget{}, int64(0)
	err := row.Scan(&b.key, &b.period, &b.allowed, &b.spent, &b.firstDay, &b.epoch, &now)
	var firstDay string
	if firstDay, b.resets = periodAround(b.period, time.UnixMicro(now)); firstDay > b.firstDay {
		b.firstDay, b.spent, b.epoch = firstDay, 0, rand.Text()
	}
	return b, err
}

// periodAround returns the first day of the period that holds now, and its end. The period total has neither.
func periodAround(period string, now time.Time) (firstDay string, end time.Time) {
	day := now.UTC().Truncate(24 * time.Hour)
	switch period {
	case "day":
		return dayOf(day), day.AddDate(0, 0, 1)
	case "week":
		monday := day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
		return dayOf(monday), monday.AddDate(0, 0, 7)
	case "month":
		first := day.AddDate(0, 0, 1-day.Day())
		return dayOf(first), first.AddDate(0, 1, 0)
	default:
		return "", time.Time{}
	}
}

func (b *budget) save(ctx context.Context, tx sqldb.Querier, workspace string) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO model_budgets (workspace, key_name, period, allowed, spent, first_day, epoch) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (workspace, key_name) DO UPDATE SET period = $3, allowed = $4, spent = $5, first_day = $6, epoch = $7`,
		workspace, b.key, b.period, int64(b.allowed), int64(b.spent), b.firstDay, b.epoch)
	return err
}

func (b *budget) message() *modelv1.Budget {
	shown := &modelv1.Budget{Key: b.key, Period: b.period, Limit: b.allowed.Dollars(), Spent: b.spent.Dollars()}
	if !b.resets.IsZero() {
		shown.ResetTime = timestamppb.New(b.resets)
	}
	return shown
}

func ownerOf(key string) string {
	if key == "" {
		return "the workspace"
	}
	return "the key " + fault.Quote(key)
}

func (b *budget) exceeded(model string, amount price.Amount) error {
	advice := "raise the budget"
	if b.spent < b.allowed {
		advice = "lower max_tokens or raise the budget"
	}
	if !b.resets.IsZero() {
		advice += ", or wait until " + b.resets.Format(time.DateOnly) + " (UTC)"
	}
	return fault.Refused(ReasonExceeded, "model %s: the call may cost %s, and %s has %s left of its budget of %s, counting calls in flight; %s",
		fault.Quote(model), dollars(amount), ownerOf(b.key), dollars(max(0, b.allowed-b.spent)), dollars(b.allowed), advice)
}

func dollars(a price.Amount) string { return fmt.Sprintf("$%.6f", a.Dollars()) }

// reservation is an amount that counts as spent until it is settled. If its replica dies, it stays spent.
type reservation struct {
	amount  price.Amount
	budgets []*budget
}

// reserve takes amount from the budgets of a workspace and its key, or from neither.
func reserve(ctx context.Context, db sqldb.DB, a account, amount price.Amount) (reservation, error) {
	// A caller that hangs up must not leave it unknown whether the money was taken.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writePatience)
	defer cancel()
	r := reservation{amount: amount}
	err := db.Tx(ctx, func(tx sqldb.Querier) (err error) {
		r.budgets, err = sqldb.All(ctx, tx, scanBudget, selectBudgets+` AND key_name IN ('', $2) ORDER BY key_name {for update}`, a.workspace, a.key)
		for _, b := range r.budgets {
			if b.spent+amount > b.allowed {
				return cmp.Or(err, b.exceeded(a.model, amount))
			}
		}
		for _, b := range r.budgets {
			if b.spent += amount; err == nil {
				err = b.save(ctx, tx, a.workspace)
			}
		}
		return err
	})
	return r, err
}

// settle replaces the amount with what the call cost. It is tried once, since a second refund could overspend.
func (r reservation) settle(ctx context.Context, db sqldb.DB, workspace string, cost price.Amount) error {
	if len(r.budgets) == 0 || cost == r.amount {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writePatience)
	defer cancel()
	statements := make([]sqldb.Statement, len(r.budgets))
	for i, b := range r.budgets {
		statements[i] = sqldb.Statement{
			Query: `UPDATE model_budgets SET spent = spent + $4 WHERE workspace = $1 AND key_name = $2 AND epoch = $3`,
			Args:  []any{workspace, b.key, b.epoch, int64(cost - r.amount)},
		}
	}
	_, err := db.Batch(ctx, statements)
	return err
}
