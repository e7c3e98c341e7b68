package testenv

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := Postgres(t)
	first, second := server.NewDatabase(t), server.NewDatabase(t)
	query(t, first, "CREATE TABLE notes AS SELECT 'kept' AS note; SELECT 1")
	require(t, server.Restart())

	for _, c := range []struct{ url, sql, want string }{
		{first, "SELECT note FROM notes", "kept"},
		{second, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", "0"},
		{second, "SHOW fsync", "on"},
		{second, "SHOW synchronous_commit", "on"},
		{second, "SHOW max_connections", "300"},
		{second, "SHOW listen_addresses", "127.0.0.1"},
		{second, "SELECT timestamptz '2026-01-01 00:00Z' AT TIME ZONE 'Asia/Tokyo'", "2026-01-01 09:00:00"},
	} {
		if got := query(t, c.url, c.sql); got != c.want {
			t.Errorf("%s = %q, want %q", c.sql, got, c.want)
		}
	}
}

// query returns the first value of the last statement's result.
func query(t *testing.T, url, sql string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	require(t, err)
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	require(t, errors.Join(err, conn.Close(t.Context())))
	return string(results[len(results)-1].Rows[0][0])
}

func TestNATSWipeLosesStreams(t *testing.T) {
	t.Parallel()
	if goOnly() {
		t.Skip("building nats-server is slow: run make test-all")
	}
	server := NATS(t)
	_, err := connectJetStream(t, server).CreateStream(t.Context(), jetstream.StreamConfig{Name: "runs"})
	require(t, err)
	require(t, server.Wipe())
	if _, err := connectJetStream(t, server).Stream(t.Context(), "runs"); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("after a wipe, looking up the stream gave %v", err)
	}
}

func connectJetStream(t *testing.T, server *NATSServer) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(server.URL)
	require(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require(t, err)
	return js
}

func TestS3ChecksCredentials(t *testing.T) {
	t.Parallel()
	server := S3(t)
	path := server.Bucket + "/note"
	require(t, server.call(t.Context(), http.MethodPut, path, "kept"))
	require(t, server.call(t.Context(), http.MethodGet, path, ""))

	stranger := *server
	stranger.SecretKey = "wrong"
	for name, err := range map[string]error{
		"a wrong key": stranger.call(t.Context(), http.MethodGet, path, ""),
		"no key":      answersOK(server.Endpoint + "/" + path)(t.Context()),
	} {
		if err == nil || !strings.Contains(err.Error(), "403 Forbidden") {
			t.Errorf("a read with %s gave %v, want 403", name, err)
		}
	}
}
