package spend

import (
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
)

func TestPeriods(t *testing.T) {
	sunday := time.Date(2028, 1, 3, 0, 30, 0, 0, time.FixedZone("", 3600))
	for period, want := range map[string]string{"day": "2028-01-02 2028-01-03", "week": "2027-12-27 2028-01-03", "month": "2028-01-01 2028-02-01"} {
		if first, end := periodAround(period, sunday); first+" "+dayOf(end) != want {
			t.Errorf("%s: %s to %v, want %s", period, first, end, want)
		}
	}
}

func TestAnUnsettledReservationLastsItsPeriodAndRefundsNoOther(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, who := auth.With(t.Context(), auth.Principal{Workspace: "w"}), account{workspace: "w", key: "k"}
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	must(db, err)
	defer db.Close()
	meter, err := Open(ctx, db, nil, slog.New(slog.DiscardHandler))
	must(meter, err)
	must(meter.SetBudget(ctx, &modelv1.SetBudgetRequest{Limit: new(1.0)}))
	exhausted := func() {
		t.Helper()
		if _, err := reserve(ctx, db, who, 1); fault.Reason(err) != ReasonExceeded {
			t.Fatalf("got %v", err)
		}
	}

	old, err := reserve(ctx, db, who, price.FromDollars(1))
	must(old, err)
	exhausted()
	must(db.Exec(ctx, `UPDATE model_budgets SET first_day = '2000-01-01'`))
	must(reserve(ctx, db, who, price.FromDollars(1)))
	must(nil, old.settle(ctx, db, "w", 0))
	exhausted()
}
