// Command dbos measures DBOS Go on PostgreSQL, as a peer for Headrace's benchmarks.
//
// It checks every run's result and prints one line of JSON:
//
//	{"runs":N,"seconds":S,"p50_ms":A,"p99_ms":B}
//
// It is a module of its own, so build it with GOWORK=off. Its folder load is a link to the driver that Headrace is measured with.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/headrace-dev/headrace/scripts/peers/dbos/load"
)

const (
	defaultPoolSize = 20 // DBOS's own default
	maxPoolSize     = 90 // within PostgreSQL's default of 100 connections
	spareConns      = 4  // for DBOS's listener and background loops

	// grace is the time allowed, beyond the load, for migrations and the last runs.
	grace = 2 * time.Minute
)

type options struct {
	databaseURL, workload, mockURL string
	callers                        int
	warmup, duration               time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.databaseURL, "database-url", "", "PostgreSQL URL; a pool_max_conns parameter in it overrides the pool size")
	flag.StringVar(&o.workload, "workload", "chain10", "chain10 or calls10")
	flag.StringVar(&o.mockURL, "mock-url", "", "where calls10 posts; it must give the same request the same reply")
	flag.IntVar(&o.callers, "callers", 1, "runs in flight at once")
	flag.DurationVar(&o.warmup, "warmup", 2*time.Second, "time under load before measuring")
	flag.DurationVar(&o.duration, "duration", 10*time.Second, "time to measure for")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "dbos:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	if o.callers < 1 || o.duration <= 0 || o.warmup < 0 {
		return errors.New("-callers and -duration must be positive, and -warmup not negative")
	}
	databaseURL, err := withPoolSize(o.databaseURL, o.callers)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.warmup+o.duration+grace)
	defer cancel()
	work, err := newWorkload(ctx, o)
	if err != nil {
		return err
	}

	engine, err := dbos.NewContext(ctx, dbos.Config{
		AppName:     "peer",
		DatabaseURL: databaseURL,
		Logger:      slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dbos.Shutdown(engine, 5*time.Second)) }()
	dbos.RegisterWorkflow(engine, work.workflow)
	if err := dbos.Launch(engine); err != nil {
		return err
	}

	once := func() error { return work.runOnce(engine) }
	if _, err := load.Drive(o.callers, o.warmup, once); err != nil {
		return fmt.Errorf("warm up: %w", err)
	}
	measured, err := load.Drive(o.callers, o.duration, once)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(measured)
}

// withPoolSize gives every caller a connection, unless the URL sets a size itself.
func withPoolSize(databaseURL string, callers int) (string, error) {
	u, err := url.Parse(databaseURL)
	if err != nil || (u.Scheme != "postgres" && u.Scheme != "postgresql") {
		return "", errors.New("-database-url must be a postgres:// URL")
	}
	if query := u.Query(); !query.Has("pool_max_conns") {
		query.Set("pool_max_conns", strconv.Itoa(min(max(callers+spareConns, defaultPoolSize), maxPoolSize)))
		u.RawQuery = query.Encode()
	}
	return u.String(), nil
}
