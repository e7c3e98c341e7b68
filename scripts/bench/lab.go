package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// lab is the binary and the servers that all sections share.
type lab struct {
	duration, soak time.Duration
	rounds         int
	rows, profiles string

	dir, binary string
	postgres    *testenv.PostgresServer
	targets     []target
}

func (l *lab) open(ctx context.Context) (err error) {
	if l.dir, err = os.MkdirTemp("", "headrace-bench-"); err != nil {
		return err
	}
	// PostgreSQL may run as another user.
	if err := os.Chmod(l.dir, 0o755); err != nil {
		return err
	}
	if l.binary, err = deploy.Build(ctx, l.dir); err != nil {
		return err
	}
	l.postgres, err = testenv.StartPostgres(ctx, l.folder())
	return err
}

func (l *lab) close() {
	if l.postgres != nil {
		l.postgres.Stop()
	}
	_ = os.RemoveAll(l.dir)
}

func (l *lab) folder() string {
	dir := filepath.Join(l.dir, strconv.FormatInt(time.Now().UnixNano(), 36))
	_ = os.Mkdir(dir, 0o755) // Whoever uses it reports a failure.
	return dir
}

func (l *lab) wants(row string) bool {
	return regexp.MustCompile(l.rows).MatchString(row)
}

type layout string

const (
	onSQLite   layout = "SQLite"
	onPostgres layout = "PostgreSQL"
	split      layout = "PostgreSQL, a process per service"
)

// platform is a fresh deployment with an empty database.
type platform struct {
	*deploy.Replica
	processes []*deploy.Process
	api       deploy.Client
	key       string
	// databaseURL is empty on SQLite.
	databaseURL string
	stop        func()
}

// deploy starts a platform and publishes flows on it.
func (l *lab) deploy(ctx context.Context, as layout, flows string, flags ...string) (p *platform, err error) {
	cfg := deploy.Config{Binary: l.binary, Dir: l.folder(), Flags: append(flags, "--egress-allow=127.0.0.1"), Pprof: true, Split: as == split}
	stopNATS := func() {}
	if as != onSQLite {
		if cfg.DatabaseURL, err = l.postgres.CreateDatabase(ctx); err != nil {
			return nil, err
		}
	}
	if as == split {
		nats, err := testenv.StartNATS(ctx, l.folder())
		if err != nil {
			return nil, err
		}
		cfg.NATSURL, stopNATS = nats.URL, nats.Stop
	}
	d, err := deploy.Start(ctx, cfg)
	if err != nil {
		stopNATS()
		return nil, err
	}
	p = &platform{Replica: d.Replicas[0], processes: d.Processes, api: d.Replicas[0].Client(d.AdminKey), key: d.AdminKey, databaseURL: cfg.DatabaseURL, stop: func() { d.Stop(); stopNATS() }}
	if _, err = p.api.Definitions.Publish(ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: flows}}}); err != nil {
		p.stop()
	}
	return p, err
}

// debug returns a page of the executor's profiler.
func (p *platform) debug(ctx context.Context, page string) (string, error) {
	return profilerPage(ctx, p.Executor, page)
}

// profile records the executor's CPU profile for one measurement, if profiles are wanted.
func (l *lab) profile(ctx context.Context, p *platform, name string) {
	if l.profiles != "" {
		if data, err := p.debug(ctx, fmt.Sprint("profile?seconds=", int(l.duration.Seconds()))); err == nil {
			_ = os.WriteFile(filepath.Join(l.profiles, strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == ',' }), "-")+".prof"), []byte(data), 0o644)
		}
	}
}

// figure finds the number that follows a label in text.
func figure(text, label string) (float64, error) {
	match := regexp.MustCompile(regexp.QuoteMeta(label) + `\s*([0-9]+)`).FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("no figure for %q", label)
	}
	return strconv.ParseFloat(match[1], 64)
}

// residentMB is the executor's resident memory. It needs Linux.
func (p *platform) residentMB() (float64, error) {
	return statusMB(p.Executor, "VmRSS")
}
