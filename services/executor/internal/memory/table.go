package memory

import (
	"context"
	"errors"
	"strings"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// table keeps a turn in a row, so that one statement adds it whole.
type table struct {
	db sqldb.Querier
	// name is quoted where it needs to be.
	name string
}

// Platform returns the store in the executor's own table.
func Platform(db sqldb.Querier) Store { return table{db, "memory_turns"} }

// Append gives turns that are added at the same moment the same position. Their ids then order them.
func (t table) Append(ctx context.Context, key Key, id string, turn []Message) error {
	label := func(text string) string {
		return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	}
	_, err := t.db.Exec(ctx, `INSERT INTO `+t.name+` (history, turn_id, position, workspace, memory, session_id, messages)
		VALUES ($1, $2, (SELECT COALESCE(MAX(position), 0) + 1 FROM `+t.name+` WHERE history = $3), $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		key.digest(), id, key.digest(), key.Workspace, label(key.Name), label(key.Session), string(Encode(turn)))
	return err
}

var errEnough = errors.New("enough")

func (t table) Latest(ctx context.Context, key Key, limit int, visit func([]Message) bool) error {
	err := t.db.Each(ctx, func(row sqldb.Row) error {
		var encoded []byte
		if err := row.Scan(&encoded); err != nil {
			return err
		}
		turn, err := Decode(encoded)
		if err == nil && !visit(turn) {
			return errEnough
		}
		return err
	}, `SELECT messages FROM `+t.name+` WHERE history = $1 ORDER BY position DESC, turn_id DESC LIMIT $2`, key.digest(), limit)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (t table) Clear(ctx context.Context, key Key) error {
	_, err := t.db.Exec(ctx, `DELETE FROM `+t.name+` WHERE history = $1`, key.digest())
	return err
}
