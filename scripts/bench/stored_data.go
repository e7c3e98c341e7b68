package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Copied runs are numbered back in time from 0, one every storedGap, so a larger database has the same runs and older ones.
const storedGap = 8 * time.Second

// runHistory copies two real runs in SQL: one that succeeded, and one that waits for an approval.
type runHistory struct {
	db             sqldb.DB
	newest         time.Time
	ended, waiting string
}

func (h runHistory) timeOf(number int) time.Time {
	return h.newest.Add(-time.Duration(number) * storedGap)
}

// numbered is a table of the numbers n, oldest first, each with its time in milliseconds and an id that sorts by that.
func (h runHistory) numbered(from, to int) string {
	var id strings.Builder
	for shift := 45; shift >= 0; shift -= 5 {
		fmt.Fprintf(&id, `substr('0123456789abcdefghjkmnpqrstvwxyz', CAST((ms >> %d) & 31 AS INTEGER) + 1, 1) || `, shift)
	}
	return fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT CAST(%d AS BIGINT) UNION ALL SELECT n - 1 FROM numbers WHERE n > %d),
		copies AS (SELECT n, ms, %s CAST(1000000000000000 + n AS TEXT) AS copy, CASE WHEN n %% 4 = 3 THEN 'other' || (n %% 7) ELSE 'default' END AS tenant
			FROM (SELECT n, %d - n * %d AS ms FROM numbers) AS timed) `, to-1, from, id.String(), h.newest.UnixMilli(), storedGap.Milliseconds())
}

// add stores the runs from one number up to another, and an audit event for every tenth. Three in four are in the workspace
// "default". The flow "retired" has a third of the older half, "steady" never fails, "broken" always does,
// and what is rare is among the oldest.
func (h runHistory) add(ctx context.Context, from, to int) error {
	const waits = `n < 100000 AND n % 50 = 1`
	for end := to; end > from; end -= 50_000 {
		with := h.numbered(max(from, end-50_000), end)
		statements := []string{
			fmt.Sprintf(`INSERT INTO runs (id, workspace, flow, revision, session_id, request_id, forked_from, bundle, engine, spec, created_at,
				state, ended_at, outcome, outputs, epoch, due_at, trigger_name)
			SELECT copy, tenant,
				CASE WHEN n >= %[1]d - 100 THEN 'rare' WHEN n %% 3 = 0 THEN 'steady' WHEN n %% 33 = 11 THEN 'broken' WHEN n %% 3 = 1 AND n > %[1]d / 2 THEN 'retired' ELSE 'flow' || (n %% 19) END,
				revision, CASE WHEN n %% 5 < 3 THEN 'session' || (n / 100) ELSE '' END, CASE WHEN n %% 5 = 0 THEN 'request' || n ELSE '' END, '', bundle, engine, spec, ms * 1000,
				CASE WHEN %[2]s THEN 3 WHEN n >= %[1]d - 100 THEN 7 WHEN n %% 3 > 0 AND n %% 11 = 0 THEN 5 ELSE 4 END,
				CASE WHEN %[2]s THEN 0 ELSE ms * 1000 + 900 END, outcome, outputs, epoch, CASE WHEN %[2]s THEN (ms + 30000000000) * 1000 END,
				CASE WHEN n %% 6 = 0 THEN 'nightly' ELSE '' END
			FROM copies CROSS JOIN runs WHERE id = CASE WHEN %[2]s THEN '%[3]s' ELSE '%[4]s' END`, to, waits, h.waiting, h.ended),
			fmt.Sprintf(`INSERT INTO journal SELECT copy, last_event, tenant, epoch, events FROM copies CROSS JOIN journal
				WHERE run_id = CASE WHEN %s THEN '%s' ELSE '%s' END`, waits, h.waiting, h.ended),
			fmt.Sprintf(`INSERT INTO approvals (run_id, event, workspace, question, expires_at, state)
				SELECT copy, event, tenant, question, 0, CASE WHEN %s THEN 1 ELSE 2 END FROM copies CROSS JOIN approvals WHERE n %% 50 = 1 AND run_id = '%s'`, waits, h.waiting),
			fmt.Sprintf(`INSERT INTO registry_audit SELECT tenant, copy, ms * 1000, 0, 1, CASE WHEN n >= %d - 500 THEN 'rare' ELSE 'key' || (n %% 7) END, 'editor', tenant,
				'headrace.executor.v1.ApprovalService.Approve', ' runs/' || copy || ' ', '{}', 'OK', '', '' FROM copies WHERE n %% 10 = 0`, to),
			`INSERT INTO model_usage SELECT 'default', '2026-' || (10 + n / 2000 % 3) || '-' || (10 + n / 100 % 20), 'key', 'flow' || (n % 100), 'mock/small', 1, 0, 0, 9, 9, 9
				FROM copies WHERE n < 6000`,
		}
		for _, statement := range statements {
			if _, err := h.db.Exec(ctx, with+statement); err != nil {
				return fmt.Errorf("%.30s: %w", statement, err)
			}
		}
	}
	return nil
}
