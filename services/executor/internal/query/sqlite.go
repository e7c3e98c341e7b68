package query

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// runSQLite runs only in a child, which ends after one statement and so frees nothing. It uses SQLite's own interface,
// since the driver runs stacked statements and rewrites text that looks like a date.

const (
	pointerBytes = int(unsafe.Sizeof(uintptr(0)))
	longestValue = 16 << 20
)

// harmlessPragmas only describe the schema. Full-text tables need the last two.
var harmlessPragmas = strings.Fields("table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list data_version page_size")

type sqlite struct {
	tls *libc.TLS
	db  uintptr
}

func runSQLite(image *io.LimitedReader, r Request) (*Result, error) {
	s := &sqlite{tls: libc.NewTLS()}
	if err := s.open(image, r.Write); err != nil {
		return nil, err
	}
	stmt, rest, err := s.prepare(cString(r.Statement))
	if err != nil {
		return nil, err
	}
	if next, _, err := s.prepare(rest); next != 0 || err != nil || stmt == 0 {
		return nil, errStacked
	}
	if !r.Write && lib.Xsqlite3_stmt_readonly(s.tls, stmt) == 0 {
		return nil, errReadOnly
	}
	if err := s.bind(stmt, r); err != nil {
		return nil, err
	}
	names := make([]string, lib.Xsqlite3_column_count(s.tls, stmt))
	for i := range names {
		names[i] = libc.GoString(lib.Xsqlite3_column_name(s.tls, stmt, int32(i)))
	}
	result := newResult(names)
	for !result.Truncated || r.Write {
		if code := lib.Xsqlite3_step(s.tls, stmt); code == lib.SQLITE_DONE {
			break
		} else if code != lib.SQLITE_ROW {
			return nil, s.check(code)
		}
		if err := result.add(r, func(i int) value.Value { return s.column(stmt, int32(i)) }); err != nil {
			return nil, err
		}
	}
	if r.Write {
		result.Affected, result.Image = lib.Xsqlite3_changes64(s.tls, s.db), s.serialized()
	}
	return result, nil
}

// serialized is the database as a file, in SQLite's own memory.
func (s *sqlite) serialized() []byte {
	size := s.tls.Alloc(8)
	defer s.tls.Free(8)
	data := lib.Xsqlite3_serialize(s.tls, s.db, 0, size, lib.SQLITE_SERIALIZE_NOCOPY)
	if data == 0 {
		return nil
	}
	return libc.GoBytes(data, int(binary.NativeEndian.Uint64(libc.GoBytes(size, 8))))
}

// open loads the database into memory, and then closes every way out of it.
func (s *sqlite) open(image *io.LimitedReader, write bool) error {
	lib.Xsqlite3_shutdown(s.tls)
	if code := lib.Xsqlite3_config(s.tls, lib.SQLITE_CONFIG_MEMSTATUS, libc.NewVaList(int32(1))); code != lib.SQLITE_OK {
		return fault.Refused(ReasonFailed, "SQLite cannot limit its memory (code %d)", code)
	}
	size, handle := image.N, s.tls.Alloc(pointerBytes)
	lib.Xsqlite3_hard_heap_limit64(s.tls, size+workingBytes)
	code := lib.Xsqlite3_open_v2(s.tls, cString(":memory:"), handle, lib.SQLITE_OPEN_READWRITE, 0)
	data := lib.Xsqlite3_malloc64(s.tls, uint64(size))
	if s.db = pointerAt(handle); code != lib.SQLITE_OK || data == 0 {
		return s.check(lib.SQLITE_NOMEM)
	}
	if _, err := io.ReadFull(image, libc.GoBytes(data, int(size))); err != nil {
		return err
	}
	copy(libc.GoBytes(data, int(size))[18:], "\x01\x01") // A database in memory has no write-ahead log.
	settings := "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA foreign_keys = ON;"
	if !write {
		settings += "PRAGMA query_only = ON"
	}
	code = cmp.Or(
		lib.Xsqlite3_deserialize(s.tls, s.db, cString("main"), data, size, size, lib.SQLITE_DESERIALIZE_RESIZEABLE|lib.SQLITE_DESERIALIZE_FREEONCLOSE),
		lib.Xsqlite3_db_config(s.tls, s.db, lib.SQLITE_DBCONFIG_DEFENSIVE, libc.NewVaList(int32(1), uintptr(0))),
		// Otherwise a misspelt "column" is a string, and the answer silently wrong.
		lib.Xsqlite3_db_config(s.tls, s.db, lib.SQLITE_DBCONFIG_DQS_DML, libc.NewVaList(int32(0), uintptr(0))),
		lib.Xsqlite3_exec(s.tls, s.db, cString(settings), 0, 0, 0))
	lib.Xsqlite3_limit(s.tls, s.db, lib.SQLITE_LIMIT_ATTACHED, 0)
	lib.Xsqlite3_limit(s.tls, s.db, lib.SQLITE_LIMIT_LENGTH, longestValue)
	callback := authorize
	return s.check(cmp.Or(code, lib.Xsqlite3_set_authorizer(s.tls, s.db, *(*uintptr)(unsafe.Pointer(&callback)), 0))) //nolint:gosec // How the library takes a function.
}

// authorize also sees the ATTACH that VACUUM makes.
func authorize(_ *libc.TLS, _ uintptr, action int32, first, second, _, _ uintptr) int32 {
	name := func(text uintptr) string { return strings.ToLower(libc.GoString(text)) }
	if action == lib.SQLITE_ATTACH || action == lib.SQLITE_DETACH ||
		action == lib.SQLITE_PRAGMA && !slices.Contains(harmlessPragmas, name(first)) ||
		action == lib.SQLITE_FUNCTION && (name(second) == "load_extension" || name(second) == "fts3_tokenizer") {
		return lib.SQLITE_DENY
	}
	return lib.SQLITE_OK
}

// prepare returns the first statement of a text, or 0 if it has none, and what follows it.
func (s *sqlite) prepare(text uintptr) (stmt, rest uintptr, err error) {
	first, second := s.tls.Alloc(pointerBytes), s.tls.Alloc(pointerBytes)
	defer s.tls.Free(pointerBytes)
	defer s.tls.Free(pointerBytes)
	err = s.check(lib.Xsqlite3_prepare_v2(s.tls, s.db, text, -1, first, second))
	return pointerAt(first), pointerAt(second), err
}

func (s *sqlite) bind(stmt uintptr, r Request) error {
	err := checkParams(r, int(lib.Xsqlite3_bind_parameter_count(s.tls, stmt)))
	for i, v := range r.Params {
		// To SQLite, $2 is a name, which may well stand before $1.
		at := cmp.Or(lib.Xsqlite3_bind_parameter_index(s.tls, stmt, cString("$"+string(value.Int(i+1)))), int32(i+1))
		var code int32
		switch v := v.(type) {
		case nil:
		case bool:
			code = lib.Xsqlite3_bind_int(s.tls, stmt, at, libc.Bool32(v))
		case value.Number:
			if whole, err := v.Int64(); err == nil {
				code = lib.Xsqlite3_bind_int64(s.tls, stmt, at, whole)
			} else {
				f, _ := v.Float64()
				code = lib.Xsqlite3_bind_double(s.tls, stmt, at, f)
			}
		default:
			text := paramText(v)
			code = lib.Xsqlite3_bind_text(s.tls, stmt, at, cString(text), int32(len(text)), 0)
		}
		err = cmp.Or(err, s.check(code))
	}
	return err
}

func (s *sqlite) column(stmt uintptr, i int32) value.Value {
	content := func(data uintptr) []byte { return libc.GoBytes(data, int(lib.Xsqlite3_column_bytes(s.tls, stmt, i))) }
	switch lib.Xsqlite3_column_type(s.tls, stmt, i) {
	case lib.SQLITE_INTEGER:
		return value.Int(lib.Xsqlite3_column_int64(s.tls, stmt, i))
	case lib.SQLITE_FLOAT:
		return float(lib.Xsqlite3_column_double(s.tls, stmt, i))
	case lib.SQLITE_TEXT:
		return validText(string(content(lib.Xsqlite3_column_text(s.tls, stmt, i))))
	case lib.SQLITE_BLOB:
		return base64.StdEncoding.EncodeToString(content(lib.Xsqlite3_column_blob(s.tls, stmt, i)))
	default:
		return nil
	}
}

func (s *sqlite) check(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	message := validText(fault.Clip(libc.GoString(lib.Xsqlite3_errmsg(s.tls, s.db)), messageBytes))
	switch code {
	case lib.SQLITE_NOMEM:
		return fault.Refused("MEMORY_LIMIT", "the query needs more than %d MiB of memory; make it cheaper", workingBytes>>20)
	case lib.SQLITE_READONLY:
		return errReadOnly
	case lib.SQLITE_AUTH:
		return fault.Refused(ReasonFailed, "a private database allows no ATTACH, VACUUM or extension, and only the pragmas that describe tables")
	case lib.SQLITE_CORRUPT, lib.SQLITE_NOTADB:
		return fault.Refused(docfile.Corrupt, "the SQLite file is damaged: %s", message)
	default:
		return fault.Refused(ReasonFailed, "%s", message)
	}
}

func cString(text string) uintptr {
	address, err := libc.CString(text)
	if err != nil {
		panic(err) // The parent reports a child that is out of memory.
	}
	return address
}

func pointerAt(address uintptr) uintptr {
	return *(*uintptr)(unsafe.Pointer(unsafe.SliceData(libc.GoBytes(address, pointerBytes)))) //nolint:gosec // An out parameter of SQLite's.
}
