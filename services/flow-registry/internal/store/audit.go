package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// AuditEntry is an event on its way into the log of one workspace.
type AuditEntry struct {
	Log   string
	Event *registryv1.AuditEvent
	// Denial makes its count add to that of an event with the same id. Otherwise it completes such an event.
	Denial bool
}

// AddAudit stores all the entries or none. One for a workspace that does not exist is dropped.
func (s *Store) AddAudit(ctx context.Context, entries []AuditEntry) error {
	statements := make([]sqldb.Statement, len(entries))
	for i, entry := range entries {
		e, denial, merge := entry.Event, 0, `resources = excluded.resources, outcome = excluded.outcome, reason = excluded.reason`
		if entry.Denial {
			denial, merge = 1, `calls = registry_audit.calls + excluded.calls WHERE registry_audit.denial = 1`
		}
		details, err := json.Marshal(e.GetDetails())
		if err != nil {
			return err
		}
		statements[i] = sqldb.Statement{
			Query: `INSERT INTO registry_audit (workspace, id, create_time, denial, calls, actor, role, actor_workspace, method, resources, details, outcome, reason, peer)
				SELECT workspace, $2, CAST($3 AS BIGINT), CAST($4 AS BIGINT), CAST($5 AS BIGINT), $6, $7, $8, $9, $10, $11, $12, $13, $14 FROM registry_workspaces WHERE workspace = $1
				ON CONFLICT (workspace, id) DO UPDATE SET ` + merge,
			Args: []any{
				entry.Log, e.GetId(), e.GetCreateTime().AsTime().UnixMicro(), denial, e.GetCount(), e.GetActor(), e.GetRole(), e.GetWorkspace(),
				e.GetMethod(), " " + strings.Join(e.GetResources(), " ") + " ", string(details), e.GetOutcome(), e.GetReason(), e.GetPeer(),
			},
		}
	}
	_, err := s.db.Batch(ctx, statements)
	return err
}

// AuditPlace is where an event stands in a log.
type AuditPlace struct {
	Time int64
	ID   string
}

// AuditEvents lists the events of a workspace that match, newest first, from the one after a place unless that is zero.
func (s *Store) AuditEvents(ctx context.Context, workspace string, match *registryv1.ListAuditEventsRequest, after AuditPlace, limit int) ([]*registryv1.AuditEvent, error) {
	var conditions []string
	var args []any
	where := func(given bool, condition string, values ...any) {
		if !given {
			return
		}
		for _, value := range values {
			args = append(args, value)
			condition = strings.Replace(condition, "?", fmt.Sprint("$", len(args)), 1)
		}
		conditions = append(conditions, condition)
	}
	// Both databases have replace, and neither gives any character in its arguments a meaning.
	const named = `replace(resources, ?, '') <> resources`
	resource := " " + strings.Trim(match.GetResource(), "/")
	where(true, `workspace = ?`, workspace)
	where(after != AuditPlace{}, `(create_time, id) < (?, ?)`, after.Time, after.ID)
	where(match.GetActor() != "", `actor = ?`, match.GetActor())
	where(match.GetOutcome() != "", `outcome = ?`, match.GetOutcome())
	where(match.GetMethod() != "", `(method = ? OR replace(method || ' ', ?, '') <> method || ' ')`, match.GetMethod(), "."+match.GetMethod()+" ")
	where(match.GetResource() != "", `(`+named+` OR `+named+` OR `+named+`)`, resource+" ", resource+"/", resource+"@")
	where(match.GetSince() != nil, `create_time >= ?`, match.GetSince().AsTime().UnixMicro())
	where(match.GetUntil() != nil, `create_time < ?`, match.GetUntil().AsTime().UnixMicro())
	return sqldb.All(ctx, s.db, scanAuditEvent, fmt.Sprintf(`SELECT id, create_time, calls, actor, role, actor_workspace, method, resources, details, outcome, reason, peer
		FROM registry_audit WHERE %s ORDER BY create_time DESC, id DESC LIMIT $%d`, strings.Join(conditions, " AND "), len(args)+1), append(args, limit)...)
}

func scanAuditEvent(row sqldb.Row) (*registryv1.AuditEvent, error) {
	e := &registryv1.AuditEvent{}
	var created int64
	var resources, details string
	if err := row.Scan(&e.Id, &created, &e.Count, &e.Actor, &e.Role, &e.Workspace, &e.Method, &resources, &details, &e.Outcome, &e.Reason, &e.Peer); err != nil {
		return nil, err
	}
	e.CreateTime, e.Resources = timestamp(created), strings.Fields(resources)
	return e, json.Unmarshal([]byte(details), &e.Details)
}

// pruneBatch keeps each deletion short, since SQLite has one writer.
const pruneBatch = 1000

// PruneAudit removes the events from before a time, and of each workspace's denials all but the newest.
func (s *Store) PruneAudit(ctx context.Context, before time.Time, denialsKept int) error {
	workspaces, err := sqldb.All(ctx, s.db, sqldb.Column[string], `SELECT workspace FROM registry_workspaces`)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		for chosen, bound := range map[string]int64{
			`create_time < $2 LIMIT $3`:                               before.UnixMicro(),
			`denial = 1 ORDER BY create_time DESC LIMIT $3 OFFSET $2`: int64(denialsKept),
		} {
			for removed := int64(pruneBatch); removed == pruneBatch; {
				removed, err = s.db.Exec(ctx, `DELETE FROM registry_audit WHERE workspace = $1 AND id IN (SELECT id FROM registry_audit WHERE workspace = $1 AND `+chosen+`)`,
					workspace, bound, pruneBatch)
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}
