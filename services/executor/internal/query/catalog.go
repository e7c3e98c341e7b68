package query

import (
	"context"

	"github.com/headrace-dev/headrace/internal/value"
)

const (
	mostTables  = 1000
	mostColumns = 2000
	sampleRows  = 3
	// sampleBytes is how much of a sample's value is shown.
	sampleBytes  = 100
	catalogBytes = 1 << 20
)

// catalog holds a dialect's queries for its schema. The first gives each table's name as a statement must write it,
// and the second takes such a name.
type catalog struct{ tables, columns string }

var (
	postgresCatalog = catalog{
		tables: `SELECT c.oid::regclass::text AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
			AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') ORDER BY NOT pg_table_is_visible(c.oid), 1`,
		columns: `SELECT concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END,
			(SELECT string_agg(pg_get_constraintdef(oid), ' ') FROM pg_constraint WHERE conrelid = attrelid AND attnum = ANY(conkey) AND contype IN ('p', 'f')),
			'-- ' || col_description(attrelid, attnum)) AS name
			FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
	}
	mysqlCatalog = catalog{
		tables: "SELECT CONCAT('`', REPLACE(table_name, '`', '``'), '`') AS name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1",
		columns: "SELECT CONCAT_WS(' ', CONCAT('`', REPLACE(c.column_name, '`', '``'), '`'), CAST(c.column_type AS CHAR), IF(c.is_nullable = 'NO', 'NOT NULL', NULL), " +
			`IF(c.column_key = 'PRI', 'PRIMARY KEY', NULL),
			(SELECT GROUP_CONCAT('REFERENCES ', k.referenced_table_name, '(', k.referenced_column_name, ')') FROM information_schema.key_column_usage k
				WHERE k.table_schema = c.table_schema AND k.table_name = c.table_name AND k.column_name = c.column_name),
			CONCAT('-- ', NULLIF(CAST(c.column_comment AS CHAR), ''))) AS name FROM information_schema.columns c WHERE c.table_schema = DATABASE() ` +
			"AND CONCAT('`', REPLACE(c.table_name, '`', '``'), '`') = ? ORDER BY c.ordinal_position",
	}
	sqliteCatalog = catalog{
		tables: `SELECT printf('"%w"', name) AS name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1`,
		columns: `SELECT concat_ws(' ', printf('"%w"', c.name), nullif(c.type, ''), iif(c."notnull", 'NOT NULL', NULL), iif(c.pk, 'PRIMARY KEY', NULL),
			(SELECT group_concat('REFERENCES ' || k."table" || ifnull('(' || k."to" || ')', '')) FROM pragma_foreign_key_list(t.name) k WHERE k."from" = c.name)) AS name
			FROM (SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND printf('"%w"', name) = ?) t, pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 ORDER BY c.cid`,
	}
)

// Tables returns the tables and views, each as a statement must write it, and whether there are more.
// Of limits, only the timeout counts.
func (d *Database) Tables(ctx context.Context, limits Request) (names []value.Value, more bool, err error) {
	return d.names(ctx, Request{Statement: d.catalog.tables, MaxRows: mostTables, Timeout: limits.Timeout})
}

// Describe returns the columns and the first rows of a table that Tables named.
func (d *Database) Describe(ctx context.Context, table string, limits Request) (value.Value, error) {
	columns, _, err := d.names(ctx, Request{Statement: d.catalog.columns, Params: []value.Value{table}, MaxRows: mostColumns, Timeout: limits.Timeout})
	if err != nil {
		return nil, err
	}
	described := value.NewObject(3).Set("table", table).Set("columns", columns)
	sample, err := d.Run(ctx, Request{Statement: "SELECT * FROM " + table + " LIMIT " + string(value.Int(sampleRows)), MaxRows: sampleRows, MaxBytes: catalogBytes, Timeout: limits.Timeout})
	if err != nil { // Such as a column that the user may not read; the others are still of use.
		return described.Set("sample_error", err.Error()), ctx.Err()
	}
	for _, row := range sample.Rows {
		for _, name := range sample.Columns {
			if text := value.Text(value.Field(row, name)); len(text) > sampleBytes {
				row.(*value.Object).Set(name, validText(text[:sampleBytes])+"…")
			}
		}
	}
	return described.Set("sample", sample.Rows), nil
}

func (d *Database) names(ctx context.Context, r Request) ([]value.Value, bool, error) {
	r.MaxBytes = catalogBytes
	result, err := d.Run(ctx, r)
	if err != nil {
		return nil, false, err
	}
	names := make([]value.Value, len(result.Rows))
	for i, row := range result.Rows {
		names[i] = value.Field(row, "name")
	}
	return names, result.Truncated, nil
}
