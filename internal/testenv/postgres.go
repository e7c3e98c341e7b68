package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgresServer is a PostgreSQL server with the default durability settings
// and room for 300 connections. It trusts the superuser postgres, over TCP only.
type PostgresServer struct {
	// URL names the maintenance database, postgres.
	URL string

	addr      string
	databases atomic.Int64
	process   process
}

// Postgres starts a PostgreSQL server that lasts until the test ends.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	server, err := StartPostgres(t.Context(), t.TempDir())
	require(t, err)
	t.Cleanup(server.Stop)
	return server
}

// StartPostgres starts a PostgreSQL server with its data in a new folder under
// dir. PostgreSQL refuses root, so for root it runs as nobody, and its data goes
// to the system's temporary folder if that user cannot enter dir.
func StartPostgres(ctx context.Context, dir string) (*PostgresServer, error) {
	user, err := unprivilegedUser()
	if err != nil {
		return nil, err
	}
	program, err := findPostgres(user)
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	home, err := makeDirFor(user, dir)
	if err != nil {
		return nil, fmt.Errorf("make a folder for postgres: %w", err)
	}

	s := &PostgresServer{addr: net.JoinHostPort(loopback, ports[0])}
	s.URL = s.databaseURL("postgres")
	s.process = process{
		program: program,
		args: []string{
			"-D", "data", "-p", ports[0],
			"-c", "listen_addresses=" + loopback,
			"-c", "unix_socket_directories=",
			"-c", "max_connections=300",
		},
		env:   []string{"LC_ALL=C", "TZ=UTC"},
		dir:   home,
		user:  user,
		quit:  syscall.SIGQUIT,
		ready: func(ctx context.Context) error { return s.exec(ctx, "SELECT 1") },
	}
	if err := s.initAndStart(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// NewDatabase returns the URL of a new, empty database.
func (s *PostgresServer) NewDatabase(t testing.TB) string {
	t.Helper()
	url, err := s.CreateDatabase(t.Context())
	require(t, err)
	return url
}

// CreateDatabase is [PostgresServer.NewDatabase] for programs. It is safe for concurrent use.
func (s *PostgresServer) CreateDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	if err := s.exec(ctx, "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	return s.databaseURL(name), nil
}

// Restart ends the server as a crash would, without a checkpoint, and returns
// when it has recovered and accepts connections on the same port.
func (s *PostgresServer) Restart() error {
	s.process.stop()
	return s.process.start(context.Background())
}

// Stop ends the server and deletes its data. It may be called more than once.
func (s *PostgresServer) Stop() {
	s.process.stop()
	_ = os.RemoveAll(s.process.dir)
}

func (s *PostgresServer) initAndStart(ctx context.Context) error {
	// --no-sync skips only initdb's own flush; the server still flushes every commit.
	initdb := s.process.command(ctx, filepath.Join(filepath.Dir(s.process.program), "initdb"),
		"--pgdata=data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return s.process.start(ctx)
}

func (s *PostgresServer) databaseURL(name string) string {
	return "postgres://postgres@" + s.addr + "/" + name + "?sslmode=disable"
}

func (s *PostgresServer) exec(ctx context.Context, statement string) error {
	conn, err := pgconn.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return conn.Exec(ctx, statement).Close()
}

// findPostgres returns the real path of the server, whose folder also holds initdb.
func findPostgres(user *syscall.Credential) (string, error) {
	program, err := FindProgram("postgres")
	if err != nil {
		return "", err
	}
	if user != nil && !openToAll(program) {
		return "", fmt.Errorf("the user nobody cannot run %s: run scripts/setup-servers.sh postgres as root", program)
	}
	return filepath.EvalSymlinks(program)
}
