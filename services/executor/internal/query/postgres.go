package query

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/internal/value"
)

const postgresBegin = `BEGIN %s; SET LOCAL statement_timeout = %d; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;
	SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 1`

var (
	wholeHourZone = regexp.MustCompile(`[+-]\d\d$`)
	arrayEscapes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

func runPostgres(ctx context.Context, pool *pgxpool.Pool, r Request) (*Result, error) {
	held, err := pool.Acquire(ctx)
	if err != nil {
		return nil, notConnected{err}
	}
	defer held.Release()
	conn, types := held.Conn().PgConn(), held.Conn().TypeMap()
	defer resetPostgres(ctx, conn)
	mode := "READ ONLY"
	if r.Write {
		mode = "READ WRITE"
	}
	if err := conn.Exec(ctx, fmt.Sprintf(postgresBegin, mode, serverTimeout(ctx).Milliseconds())).Close(); err != nil {
		return nil, err
	}
	// The server prepares no more than one statement.
	prepared, err := conn.Prepare(ctx, "", r.Statement, nil)
	if err != nil {
		return nil, err
	}
	if err := checkParams(r, len(prepared.ParamOIDs)); err != nil {
		return nil, err
	}
	params, names := make([][]byte, len(r.Params)), make([]string, len(prepared.Fields))
	for i, v := range r.Params {
		if list, isList := v.([]value.Value); isList && elementOf(types, prepared.ParamOIDs[i]) != 0 {
			params[i] = []byte(arrayLiteral(list))
		} else if v != nil {
			params[i] = []byte(paramText(v))
		}
	}
	for i, field := range prepared.Fields {
		names[i] = field.Name
	}
	wanted, abandon := context.WithCancel(ctx)
	defer abandon()
	result, rows := newResult(names), conn.ExecPrepared(wanted, "", params, nil, nil)
	for rows.NextRow() {
		err := result.add(r, func(i int) value.Value {
			if raw := rows.Values()[i]; raw != nil {
				return postgresValue(types, prepared.Fields[i].DataTypeOID, string(raw))
			}
			return nil
		})
		if err != nil || result.Truncated && !r.Write {
			abandon() // The driver cancels the query and drops the session.
			_, _ = rows.Close()
			return result, err
		}
	}
	tag, err := rows.Close()
	if err != nil || !r.Write {
		return result, err
	}
	if !tag.Select() {
		result.Affected = tag.RowsAffected()
	}
	return result, conn.Exec(ctx, "COMMIT").Close()
}

// resetPostgres leaves no setting, lock or temporary table to the session's next user.
func resetPostgres(ctx context.Context, conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	var err error
	if conn.TxStatus() != 'I' {
		err = conn.Exec(ctx, "ROLLBACK").Close()
	}
	if cmp.Or(err, conn.Exec(ctx, "DISCARD ALL").Close()) != nil {
		_ = conn.Close(ctx)
	}
}

// elementOf returns the type of an array's elements, or 0 if oid is no array.
func elementOf(types *pgtype.Map, oid uint32) uint32 {
	if known, ok := types.TypeForOID(oid); ok {
		if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
			return array.ElementType.OID
		}
	}
	return 0
}

func arrayLiteral(list []value.Value) string {
	items := make([]string, len(list))
	for i, item := range list {
		switch item := item.(type) {
		case nil:
			items[i] = "NULL"
		case []value.Value:
			items[i] = arrayLiteral(item)
		default:
			items[i] = `"` + arrayEscapes.Replace(paramText(item)) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}

func postgresValue(types *pgtype.Map, oid uint32, text string) value.Value {
	switch oid {
	case pgtype.BoolOID:
		return text == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return number(text)
	case pgtype.JSONOID, pgtype.JSONBOID:
		return document(text)
	case pgtype.ByteaOID:
		data, _ := hex.DecodeString(strings.TrimPrefix(text, `\x`))
		return base64.StdEncoding.EncodeToString(data)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return wholeHourZone.ReplaceAllString(strings.Replace(text, " ", "T", 1), "$0:00")
	}
	var array pgtype.Array[*string]
	element := elementOf(types, oid)
	if element == 0 || element == pgtype.BoxOID || types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &array) != nil {
		return validText(text)
	}
	items := make([]value.Value, len(array.Elements))
	for i, item := range array.Elements {
		if item != nil {
			items[i] = postgresValue(types, element, *item)
		}
	}
	for d := len(array.Dims) - 1; d > 0; d-- {
		var lists []value.Value
		for list := range slices.Chunk(items, max(1, int(array.Dims[d].Length))) {
			lists = append(lists, list)
		}
		items = lists
	}
	return items
}
