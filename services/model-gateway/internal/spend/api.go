package spend

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
)

const mostRows = 10_000

// GetUsage implements SpendingService.
func (m *Meter) GetUsage(ctx context.Context, req *modelv1.GetUsageRequest) (*modelv1.GetUsageResponse, error) {
	month, _ := periodAround("month", time.Now())
	since, until := cmp.Or(req.GetSince(), month), cmp.Or(req.GetUntil(), dayOf(time.Now()))
	for _, day := range []string{since, until} {
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return nil, fault.Invalid("INVALID_REQUEST", "since and until take a day such as 2027-01-31, not %s", fault.Quote(day))
		}
	}
	if since > until {
		return nil, fault.Invalid("INVALID_REQUEST", "since (%s) is after until (%s)", since, until)
	}
	if err := m.ledger.flush(ctx); err != nil {
		return nil, err
	}
	rows, err := sqldb.All(ctx, m.db, func(row sqldb.Row) (*modelv1.UsageRow, error) {
		u, cost := &modelv1.UsageRow{}, price.Amount(0)
		err := row.Scan(&u.Day, &u.Key, &u.Flow, &u.Model, &u.Calls, &u.FailedCalls, &u.UnpricedCalls, &u.InputTokens, &u.OutputTokens, &cost)
		u.Cost = cost.Dollars()
		return u, err
	}, usageQuery(req.GetGroupBy()), auth.From(ctx).Workspace, since, until, req.GetKey(), req.GetFlow(), mostRows+1)
	if len(rows) > mostRows {
		return nil, fault.Invalid("INVALID_REQUEST", "the report has more than %d rows; ask for fewer days or groups", mostRows)
	}
	return &modelv1.GetUsageResponse{Rows: rows}, err
}

func usageQuery(groupBy []string) string {
	var columns, groups []string
	for _, column := range []string{"day", "key_name", "flow", "model"} {
		if slices.Contains(groupBy, strings.TrimSuffix(column, "_name")) {
			columns, groups = append(columns, column), append(groups, column)
		} else {
			columns = append(columns, "''")
		}
	}
	for _, column := range []string{"calls", "failed_calls", "unpriced_calls", "input_tokens", "output_tokens", "cost"} {
		columns = append(columns, "CAST(COALESCE(SUM("+column+"), 0) AS BIGINT)")
	}
	query := "SELECT " + strings.Join(columns, ", ") +
		" FROM model_usage WHERE workspace = $1 AND day BETWEEN $2 AND $3 AND ($4 = '' OR key_name = $4) AND ($5 = '' OR flow = $5)"
	if list := strings.Join(groups, ", "); list != "" {
		query += " GROUP BY " + list + " ORDER BY " + list
	}
	return query + " LIMIT $6"
}

// SetBudget implements SpendingService. A new budget, or one with a new period, starts from the usage that this period already has.
func (m *Meter) SetBudget(ctx context.Context, req *modelv1.SetBudgetRequest) (*modelv1.Budget, error) {
	if err := m.ledger.flush(ctx); err != nil {
		return nil, err
	}
	defer m.forgetBudgets()
	workspace := auth.From(ctx).Workspace
	var b *budget
	err := m.db.Tx(ctx, func(tx sqldb.Querier) (err error) {
		b, err = sqldb.One(ctx, tx, scanBudget, selectBudgets+` AND key_name = $2 {for update}`, workspace, req.GetKey())
		if errors.Is(err, sqldb.ErrNoRows) || err == nil && cmp.Or(req.GetPeriod(), b.period) != b.period {
			b = &budget{key: req.GetKey(), period: cmp.Or(req.GetPeriod(), "month"), epoch: rand.Text()}
			b.firstDay, b.resets = periodAround(b.period, time.Now())
			b.spent, err = sqldb.One(ctx, tx, sqldb.Column[price.Amount],
				`SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM model_usage WHERE workspace = $1 AND day >= $2 AND ($3 = '' OR key_name = $3)`,
				workspace, b.firstDay, b.key)
		}
		if err != nil {
			return err
		}
		b.allowed = price.FromDollars(req.GetLimit())
		return b.save(ctx, tx, workspace)
	})
	if err != nil {
		return nil, err
	}
	return b.message(), nil
}

// ListBudgets implements SpendingService.
func (m *Meter) ListBudgets(ctx context.Context, _ *modelv1.ListBudgetsRequest) (*modelv1.ListBudgetsResponse, error) {
	budgets, err := sqldb.All(ctx, m.db, scanBudget, selectBudgets+` ORDER BY key_name`, auth.From(ctx).Workspace)
	list := &modelv1.ListBudgetsResponse{}
	for _, b := range budgets {
		list.Budgets = append(list.Budgets, b.message())
	}
	return list, err
}

// DeleteBudget implements SpendingService.
func (m *Meter) DeleteBudget(ctx context.Context, req *modelv1.DeleteBudgetRequest) (*emptypb.Empty, error) {
	defer m.forgetBudgets()
	deleted, err := m.db.Exec(ctx, `DELETE FROM model_budgets WHERE workspace = $1 AND key_name = $2`, auth.From(ctx).Workspace, req.GetKey())
	if err == nil && deleted == 0 {
		err = fault.New(codes.NotFound, "BUDGET_NOT_FOUND", "%s has no budget", ownerOf(req.GetKey()))
	}
	return &emptypb.Empty{}, err
}
