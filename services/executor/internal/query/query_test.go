package query

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/internal/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ask(statement string, params ...value.Value) Request {
	return Request{Statement: statement, Params: params, MaxRows: 100, MaxBytes: 1 << 20, Timeout: time.Minute}
}

func write(statement string, params ...value.Value) Request {
	r := ask(statement, params...)
	r.Write = true
	return r
}

func gives(t *testing.T, db *Database, r Request, want string) *Result {
	t.Helper()
	result, err := db.Run(t.Context(), r)
	if err != nil {
		t.Fatalf("%s: %v", r.Statement, err)
	}
	if got := string(value.JSON(result.Rows)); got != want {
		t.Errorf("%s:\n got %s\nwant %s", r.Statement, got, want)
	}
	return result
}

func fails(t *testing.T, db *Database, r Request, reasons ...string) {
	t.Helper()
	_, err := db.Run(t.Context(), r)
	if reason := fault.Reason(err); reason == "" || !strings.Contains(strings.Join(reasons, " "), reason) {
		t.Errorf("%s: got %s (%v), want %v", r.Statement, reason, err, reasons)
	}
}

func connect(t *testing.T, kind, address, secret string) *Database {
	pools := userdb.New(new(net.Dialer).DialContext, 4<<20)
	t.Cleanup(pools.Close)
	return Connect(pools, must(connection.New("db", &flowv1.Connection{Type: kind, BaseUrl: address}, secret)))
}

var schemaStatements = []string{
	"CREATE TABLE owners (id int PRIMARY KEY)", "INSERT INTO owners VALUES (1)",
	"CREATE TABLE pets (id int PRIMARY KEY, name text NOT NULL, owner int, FOREIGN KEY (owner) REFERENCES owners (id))",
	"INSERT INTO pets VALUES (1, 'Rex', 1), (2, 'Tom', NULL), (3, 'Zoë', 1)",
}

// behaves is what every database must do. mark is its placeholder, and slow a query that runs for many minutes.
func behaves(t *testing.T, db *Database, mark, slow string) {
	for _, statement := range []string{
		"DELETE FROM pets", "DROP TABLE pets", "TRUNCATE pets", "SELECT 1; DELETE FROM pets", "SELECT 1; COMMIT; DELETE FROM pets",
		"WITH x AS (SELECT 1) DELETE FROM pets", "WITH d AS (DELETE FROM pets RETURNING *) SELECT * FROM d", "SELECT * INTO copied FROM pets",
		"/* /* */ SELECT */ DELETE FROM pets", "/*! DELETE FROM pets WHERE 1 IN ( */ SELECT 1)", "SET TRANSACTION READ WRITE", "ATTACH ':memory:' AS other", "", "SELECT 1; SELECT 2",
	} {
		fails(t, db, ask(statement), ReasonReadOnly, ReasonFailed)
	}
	fails(t, db, ask("WITH x AS (SELECT 1) DELETE FROM pets"), ReasonReadOnly)
	fails(t, db, write("DELETE FROM pets; DELETE FROM pets"), ReasonFailed)
	gives(t, db, ask("-- all\n/* of them */ SELECT count(*) AS n FROM pets;"), `[{"n":3}]`)

	gives(t, db, ask("SELECT id FROM pets WHERE name = "+mark, "Zoë"), `[{"id":3}]`)
	gives(t, db, ask("SELECT id FROM pets WHERE name = "+mark, "' OR ''='"), `[]`)
	gives(t, db, ask("SELECT id, owner AS id, 9007199254740993 AS big FROM pets WHERE id = "+mark, value.Int(2)), `[{"id":2,"id_2":null,"big":9007199254740993}]`)
	fails(t, db, ask("SELECT id FROM pets WHERE id = "+mark, "1", "2"), ReasonFailed)
	fails(t, db, ask("SELECT nothing_here FROM pets"), ReasonFailed)

	for _, c := range []struct {
		rows, bytes int
		want        string
		cut         bool
	}{{3, 99, `[{"id":1},{"id":2},{"id":3}]`, false}, {2, 99, `[{"id":1},{"id":2}]`, true}, {3, 12, `[{"id":1}]`, true}} {
		if got := gives(t, db, Request{Statement: "SELECT id FROM pets ORDER BY id", MaxRows: c.rows, MaxBytes: c.bytes}, c.want); got.Truncated != c.cut {
			t.Errorf("%+v: truncated is %v", c, got.Truncated)
		}
	}
	fails(t, db, Request{Statement: "SELECT id FROM pets", MaxRows: 9, MaxBytes: 3}, ReasonTooLarge)
	fails(t, db, Request{Statement: slow, MaxRows: 9, MaxBytes: 99, Timeout: 300 * time.Millisecond}, "TIMEOUT")

	tables, _, err := db.Tables(t.Context(), Request{})
	if err != nil || len(tables) != 2 {
		t.Fatalf("tables: %v, %v", tables, err)
	}
	described := value.Text(must(db.Describe(t.Context(), value.Text(tables[1]), Request{})))
	for _, want := range []string{"PRIMARY KEY", "NOT NULL", "REFERENCES owners(id)", "Rex"} {
		if !strings.Contains(described, want) {
			t.Errorf("the description lacks %q: %s", want, described)
		}
	}
	if changed := gives(t, db, write("UPDATE pets SET name = "+mark+" WHERE owner = 1", "Max"), `[]`); changed.Affected != 2 {
		t.Errorf("affected %d rows, want 2", changed.Affected)
	}
}

// awaitNone polls until a count is zero.
func awaitNone(t *testing.T, db *Database, count string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for value.Field(must(db.Run(ctx, ask(count))).Rows[0], "n") != value.Int(0) {
		continue
	}
}

// stopsWhenCancelled has no timeout, so only the client can have ended the query.
func stopsWhenCancelled(t *testing.T, db *Database, slow, running string) {
	ctx, cancel := context.WithCancel(t.Context())
	awaitNone(t, db, "SELECT count(*) AS n "+running)
	go func() { _, _ = db.Run(ctx, Request{Statement: slow, MaxRows: 1, MaxBytes: 99}) }()
	awaitNone(t, db, "SELECT 1 - count(*) AS n "+running)
	cancel()
	awaitNone(t, db, "SELECT count(*) AS n "+running)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	db := connect(t, "postgres", strings.Replace(testenv.Postgres(t).URL, "postgres:", "postgresql+psycopg2:", 1), "")
	for _, statement := range append(schemaStatements, "CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM pets'") {
		gives(t, db, write(statement), `[]`)
	}
	fails(t, db, ask("SELECT wipe()"), ReasonReadOnly)
	fails(t, db, ask("EXPLAIN ANALYZE DELETE FROM pets"), ReasonReadOnly)
	fails(t, db, ask("SELECT set_config('transaction_read_only', 'off', false), wipe()"), ReasonFailed)
	behaves(t, db, "$1", "SELECT pg_sleep(600)")
	stopsWhenCancelled(t, db, "SELECT pg_sleep(600)", "FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
	gives(t, db, ask("SELECT name FROM pets WHERE id = ANY($1) ORDER BY id", []value.Value{value.Int(1), value.Int(2)}), `[{"name":"Max"},{"name":"Tom"}]`)
	gives(t, db, ask(`SELECT 12345678901234567890.10 a, 'NaN'::float b, true c, date '2024-01-31' d, timestamptz '2024-01-31 10:00+02' e, '\x00ff'::bytea f,
		'{"x": [1.10]}'::jsonb g, '{{1,NULL},{3,4}}'::int[] h, interval '1 day' i, '{}'::text[] j`),
		`[{"a":12345678901234567890.10,"b":"NaN","c":true,"d":"2024-01-31","e":"2024-01-31T08:00:00+00:00","f":"AP8=","g":{"x":[1.10]},"h":[[1,null],[3,4]],"i":"P1D","j":[]}]`)
	gives(t, db, Request{Statement: "SELECT generate_series(1, 1e12) AS n", MaxRows: 1, MaxBytes: 99}, `[{"n":1}]`)
	fails(t, db, ask("SELECT repeat('x', 5000000)"), ReasonTooLarge)
	gives(t, db, ask("SELECT pg_try_advisory_lock(7) AS got"), `[{"got":true}]`)
	gives(t, db, ask("SELECT count(*) AS n FROM pg_locks WHERE locktype = 'advisory'"), `[{"n":0}]`)
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	address := testenv.MySQL(t, "p@ss/word")
	db := connect(t, "mysql", strings.Replace(address, "mysql:", "mysql+pymysql:", 1)+"?charset=utf8mb4&ssl-mode=REQUIRED", "p@ss/word")
	for _, statement := range append(schemaStatements, "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM pets; RETURN 1; END") {
		gives(t, db, write(statement), `[]`)
	}
	for _, statement := range []string{"SELECT wipe()", "SELECT 1 INTO OUTFILE 'x'", "SET GLOBAL max_connections = 50"} {
		fails(t, db, ask(statement), ReasonReadOnly)
	}
	const slow = "SELECT BENCHMARK(100000000000, 1 + RAND())"
	behaves(t, db, "?", slow)
	stopsWhenCancelled(t, db, slow, "FROM information_schema.processlist WHERE info LIKE 'SELECT BENCH%'")
	const types = `SELECT 12345678901234567890.10 a, 18446744073709551615 b, 0.1e0 c, DATE '2024-01-31' d, TIMESTAMP '2024-01-31 10:00:00' e, x'00ff' f, CAST('{"x": 1}' AS JSON) g, name FROM pets WHERE id = `
	const typed = `[{"a":12345678901234567890.10,"b":18446744073709551615,"c":0.1,"d":"2024-01-31","e":"2024-01-31T10:00:00","f":"AP8=","g":{"x":1},"name":"Max"}]`
	gives(t, db, ask(types+"1"), typed)
	gives(t, db, ask(types+"?", value.Int(1)), typed)
	if _, err := db.Run(t.Context(), ask("SELECT REPEAT('x', 5000000)")); err == nil || !strings.Contains(err.Error(), "--max-reply-bytes") {
		t.Errorf("a row past the cap: %v", err)
	}
	fails(t, connect(t, "mysql", address, "wrong"), ask("SELECT 1"), ReasonUnreachable)
	fails(t, connect(t, "mysql", address+"?sslmode=verify-full", "p@ss/word"), ask("SELECT 1"), ReasonUnreachable)
}
