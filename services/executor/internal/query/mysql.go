package query

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/base64"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/internal/value"
)

// writesFile matches the one write that a read-only transaction allows a SELECT.
var writesFile = regexp.MustCompile(`(?is)into.*(outfile|dumpfile)`)

func runMySQL(ctx context.Context, client userdb.MySQLClient, r Request) (*Result, error) {
	if !r.Write && writesFile.MatchString(r.Statement) {
		return nil, errReadOnly
	}
	conn, err := client.Queries.Conn(ctx)
	if err != nil {
		return nil, notConnected{err}
	}
	defer conn.Close()
	session, err := beginMySQL(ctx, conn, r.Write)
	if err != nil {
		return nil, err
	}
	result, finished, err := readMySQL(ctx, conn, r)
	if !finished {
		// The server goes on with a query whose client has left.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		defer cancel()
		_, _ = client.Control.ExecContext(ctx, fmt.Sprintf("KILL %d", session)) // It may have ended.
	}
	if err != nil || !r.Write {
		return result, err
	}
	if err := conn.QueryRowContext(ctx, "SELECT GREATEST(ROW_COUNT(), 0)").Scan(&result.Affected); err != nil {
		return nil, err
	}
	_, err = conn.ExecContext(ctx, "COMMIT")
	return result, err
}

// beginMySQL returns the session's id. The whole session is read-only, since DDL would end a transaction that is.
func beginMySQL(ctx context.Context, conn *sql.Conn, write bool) (session uint64, err error) {
	var version string
	if err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), VERSION()").Scan(&session, &version); err != nil {
		return 0, err
	}
	steps := []string{fmt.Sprintf("SET max_execution_time = %d", serverTimeout(ctx).Milliseconds())}
	if strings.Contains(version, "MariaDB") {
		steps[0] = fmt.Sprintf("SET max_statement_time = %.3f", serverTimeout(ctx).Seconds())
	}
	if !write {
		steps = append(steps, "SET SESSION TRANSACTION READ ONLY")
	}
	for _, step := range append(steps, "START TRANSACTION") {
		if _, err := conn.ExecContext(ctx, step); err != nil {
			return 0, err
		}
	}
	return session, nil
}

// readMySQL also reports whether the statement is known to have ended.
func readMySQL(ctx context.Context, conn *sql.Conn, r Request) (_ *Result, finished bool, err error) {
	wanted, abandon := context.WithCancel(ctx)
	defer abandon()
	if err := countMySQLParams(ctx, conn, r); err != nil {
		return nil, true, err
	}
	rows, err := conn.QueryContext(wanted, r.Statement, mysqlParams(r.Params)...)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, false, err
	}
	names, cells, targets := make([]string, len(types)), make([]any, len(types)), make([]any, len(types))
	for i := range types {
		names[i], targets[i] = types[i].Name(), &cells[i]
	}
	result := newResult(names)
	for rows.Next() {
		if err = rows.Scan(targets...); err == nil {
			err = result.add(r, func(i int) value.Value { return mysqlValue(types[i].DatabaseTypeName(), cells[i]) })
		}
		if err != nil || result.Truncated && !r.Write {
			abandon() // Otherwise closing the rows would read them all.
			return result, false, err
		}
	}
	return result, rows.Err() == nil, rows.Err()
}

// countMySQLParams gives a wrong number of params its own message; database/sql's has no type.
func countMySQLParams(ctx context.Context, conn *sql.Conn, r Request) error {
	if len(r.Params) == 0 {
		return nil
	}
	return conn.Raw(func(raw any) error {
		preparer, ok := raw.(driver.ConnPrepareContext)
		if !ok {
			return fault.Refused(ReasonFailed, "the driver cannot prepare statements")
		}
		prepared, err := preparer.PrepareContext(ctx, r.Statement)
		if err != nil {
			return err
		}
		defer prepared.Close()
		return checkParams(r, prepared.NumInput())
	})
}

// mysqlParams sends a decimal as text, which keeps its digits.
func mysqlParams(params []value.Value) []any {
	args := make([]any, len(params))
	for i, v := range params {
		switch v := v.(type) {
		case nil, bool:
			args[i] = v
		case value.Number:
			if args[i] = string(v); isInt64(v) {
				args[i], _ = v.Int64()
			}
		default:
			args[i] = paramText(v)
		}
	}
	return args
}

func isInt64(n value.Number) bool {
	_, err := n.Int64()
	return err == nil
}

func mysqlValue(kind string, cell any) value.Value {
	switch cell := cell.(type) {
	case nil:
		return nil
	case float32:
		return float(cell)
	case float64:
		return float(cell)
	case []byte:
		switch text := string(cell); {
		case kind == "DECIMAL" || strings.HasSuffix(kind, "BIGINT"):
			return number(text)
		case kind == "JSON":
			return document(text)
		case kind == "DATETIME" || kind == "TIMESTAMP":
			return strings.Replace(text, " ", "T", 1)
		case kind == "BIT":
			return number(new(big.Int).SetBytes(cell).String())
		case strings.HasSuffix(kind, "BLOB") || strings.HasSuffix(kind, "BINARY") || kind == "GEOMETRY" || kind == "VECTOR":
			return base64.StdEncoding.EncodeToString(cell)
		default:
			return validText(text)
		}
	default:
		return number(fmt.Sprint(cell))
	}
}
