package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strings"
)

// Table describes a table as its migrations declare it.
type Table struct {
	Name    string        `json:"name"`
	Columns []TableColumn `json:"columns"`
}

// TableColumn is a column's name and its declared type, such as TEXT, BIGINT, BOOLEAN or BYTEA.
type TableColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Tables returns the tables that the first migrations of a schema make, the oldest first. It learns them by running
// those migrations in memory, so it never mistakes another program's table in the same database for one of ours.
func (s Schema) Tables(ctx context.Context, version int) (tables []Table, err error) {
	pool, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	q := &sqliteQuerier{prepare: pool.PrepareContext, dialect: sqliteDialect()}
	defer func() { err = errors.Join(err, q.close(), pool.Close()) }()
	for range version {
		if _, err := s.step(ctx, q, version); err != nil {
			return nil, err
		}
	}
	err = q.Each(ctx, func(row Row) error {
		var table string
		var column TableColumn
		err := row.Scan(&table, &column.Name, &column.Type)
		if len(tables) == 0 || tables[len(tables)-1].Name != table {
			tables = append(tables, Table{Name: table})
		}
		last := &tables[len(tables)-1]
		last.Columns = append(last.Columns, column)
		return err
	}, `SELECT t.name, c.name, upper(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name <> 'schema_versions' AND t.name NOT LIKE 'sqlite%' ORDER BY t.rowid, c.cid`)
	return tables, err
}

// Drop removes the tables that a schema has at a version, so that it can be migrated from the start.
func (s Schema) Drop(ctx context.Context, tx Querier, version int) error {
	tables, err := s.Tables(ctx, version)
	for i := len(tables) - 1; i >= 0 && err == nil; i-- {
		_, err = tx.Exec(ctx, `DROP TABLE "`+tables[i].Name+`"`)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM schema_versions WHERE owner = $1`, s.Owner)
	}
	return err
}

// Select is the query for all rows of the table, with their columns in order.
func (t Table) Select() string {
	return `SELECT "` + strings.Join(t.names(), `", "`) + `" FROM "` + t.Name + `"`
}

func (t Table) names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}
