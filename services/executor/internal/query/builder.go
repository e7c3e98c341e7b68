package query

import (
	"context"
	"slices"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// builder fills a database in memory. Through database/sql, binding the values would take longer than storing them.
type builder struct {
	sqlite

	stacked []int
}

func newBuilder() (*builder, error) {
	b := &builder{sqlite: sqlite{tls: libc.NewTLS()}}
	// A name without a slash makes the database private, and this file system keeps it in one piece.
	name, system, handle := cString("built"), cString("memdb"), b.tls.Alloc(pointerBytes)
	code := lib.Xsqlite3_open_v2(b.tls, name, handle, lib.SQLITE_OPEN_READWRITE|lib.SQLITE_OPEN_CREATE|lib.SQLITE_OPEN_NOMUTEX, system)
	b.db = pointerAt(handle)
	b.tls.Free(pointerBytes)
	libc.Xfree(b.tls, name)
	libc.Xfree(b.tls, system)
	err := b.check(code)
	if err == nil {
		err = b.exec("PRAGMA journal_mode = OFF")
	}
	if err != nil {
		b.close()
	}
	return b, err
}

func (b *builder) close() {
	lib.Xsqlite3_close_v2(b.tls, b.db)
	b.tls.Close()
}

func (b *builder) exec(statements string) error {
	text := cString(statements)
	defer libc.Xfree(b.tls, text)
	return b.check(lib.Xsqlite3_exec(b.tls, b.db, text, 0, 0, 0))
}

func (b *builder) fill(ctx context.Context, name string, columns []column, rows [][]string) error {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = quoted(c.name) + " " + c.kind
	}
	if err := b.exec("BEGIN; CREATE TABLE " + name + " (" + strings.Join(definitions, ", ") + ")"); err != nil {
		return err
	}
	text := cString("INSERT INTO " + name + " VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")")
	defer libc.Xfree(b.tls, text)
	insert, _, err := b.prepare(text)
	if err != nil {
		return err
	}
	defer lib.Xsqlite3_finalize(b.tls, insert)
	for _, row := range rows {
		if err := b.insert(insert, columns, row); err != nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return b.exec("COMMIT")
}

func (b *builder) insert(stmt uintptr, columns []column, row []string) error {
	// Texts stand on the library's stack until the row is stored, which spares an allocation for each.
	b.stacked = b.stacked[:0]
	code := int32(lib.SQLITE_OK)
	for i, text := range row {
		at := int32(i + 1)
		switch v := columns[i].value(text).(type) {
		case int64:
			code |= lib.Xsqlite3_bind_int64(b.tls, stmt, at, v)
		case float64:
			code |= lib.Xsqlite3_bind_double(b.tls, stmt, at, v)
		case string:
			place := b.tls.Alloc(len(v))
			b.stacked = append(b.stacked, copy(libc.GoBytes(place, len(v)), v))
			code |= lib.Xsqlite3_bind_text(b.tls, stmt, at, place, int32(len(v)), 0)
		default:
			code |= lib.Xsqlite3_bind_null(b.tls, stmt, at)
		}
	}
	if code == lib.SQLITE_OK {
		lib.Xsqlite3_step(b.tls, stmt)
		code = lib.Xsqlite3_reset(b.tls, stmt) // It repeats the step's error.
	}
	for _, size := range slices.Backward(b.stacked) {
		b.tls.Free(size)
	}
	return b.check(code)
}

func (b *builder) image() ([]byte, error) {
	if data := b.serialized(); data != nil {
		return slices.Clone(data), nil
	}
	return nil, b.check(lib.SQLITE_NOMEM)
}
