package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// expiredRuns is how many of the oldest runs retention is given at each size.
const fewStored, manyStored, expiredRuns = 100_000, 1_000_000, 20_000

// storedLab is one database, on which servers come and go.
type storedLab struct {
	*platform
	runHistory

	lab     *lab
	config  deploy.Config
	metrics string
	// names keeps the order of figures, each of which has milliseconds for each size.
	names   []string
	figures map[string][]float64
}

func storedRuns(ctx context.Context, l *lab) error {
	for _, as := range []layout{onSQLite, onPostgres} {
		if !l.wants(string(as)) {
			continue
		}
		s := &storedLab{lab: l, figures: map[string][]float64{}}
		if err := s.measure(ctx, as); err != nil {
			return fmt.Errorf("%s: %w", as, err)
		}
		printHeader(string(as), fmt.Sprint(fewStored, " runs"), fmt.Sprint(manyStored, " runs"), "Ratio")
		for _, name := range s.names {
			few, many := s.figures[name][0], s.figures[name][1]
			printRow(name, fmt.Sprintf("%.2f ms", few), fmt.Sprintf("%.2f ms", many), fmt.Sprintf("%.2fx", many/few))
		}
		fmt.Println()
		ratio := func(name string) float64 { return s.figures[name][1] / s.figures[name][0] }
		var others []string
		for _, name := range s.names {
			if strings.HasSuffix(name, unindexed) {
				l.atMost(fmt.Sprintf("Growth on %s: %s", as, name), ratio(name), 1.5, "x")
			} else {
				others = append(others, name)
			}
		}
		worst := slices.MaxFunc(others, func(a, b string) int { return cmp.Compare(ratio(a), ratio(b)) })
		l.atMost(fmt.Sprintf("Growth, stored runs on %s, the worst of the other calls (%s)", as, worst), ratio(worst), 1.5, "x")
	}
	return nil
}

func (s *storedLab) note(name string, milliseconds float64) {
	if s.figures[name] = append(s.figures[name], milliseconds); len(s.figures[name]) == 1 {
		s.names = append(s.names, name)
	}
}

func (s *storedLab) serve(ctx context.Context, flags ...string) error {
	if s.platform != nil {
		s.stop()
	}
	s.config.Flags = flags
	d, err := deploy.Start(ctx, s.config)
	if err == nil {
		r := d.Replicas[0]
		s.platform, s.metrics = &platform{Replica: r, api: r.Client(d.AdminKey), key: d.AdminKey, stop: d.Stop, processes: d.Processes}, r.Executor.MetricsAddr
	}
	return err
}

func (s *storedLab) measure(ctx context.Context, as layout) (err error) {
	s.config = deploy.Config{Binary: s.lab.binary, Dir: s.lab.folder(), Metrics: true, Env: []string{"HEADRACE_ENCRYPTION_KEY=" + strings.Repeat("ab", 32)}}
	if as == onPostgres {
		s.config.DatabaseURL, err = s.lab.postgres.CreateDatabase(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.serve(ctx); err != nil {
		return err
	}
	defer func() { s.stop() }()
	if err := s.seed(ctx); err != nil {
		return err
	}
	defer s.db.Close()
	from := 0
	for _, size := range []int{fewStored, manyStored} {
		s.stop()
		if err := s.add(ctx, from, size); err != nil {
			return err
		}
		if as == onPostgres { // Autovacuum would have, long before there were so many.
			if _, err := s.db.Exec(ctx, "VACUUM ANALYZE"); err != nil {
				return err
			}
		}
		for _, part := range []func(context.Context, int) error{s.starts, s.calls, s.idles, s.expires} {
			if err := part(ctx, size); err != nil {
				return err
			}
		}
		from = size
	}
	return nil
}

// seed makes the runs that are copied, and opens the database.
func (s *storedLab) seed(ctx context.Context) error {
	flows := chain10Workload().flow + "---\n" + chainOf("ask", 1, "approval: {}")
	_, err := s.api.Definitions.Publish(ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: flows}}})
	for flow, id := range map[string]*string{"chain10": &s.ended, "ask": &s.waiting} {
		run, failed := s.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: flow, InputJson: `"x"`, Wait: true})
		*id, err = run.GetId(), cmp.Or(err, failed)
	}
	switch s.newest = time.Now().Add(-time.Minute); {
	case err != nil:
	case s.config.DatabaseURL != "":
		s.db, err = sqldb.OpenPostgres(ctx, s.config.DatabaseURL)
	default:
		s.db, err = sqldb.OpenSQLite(ctx, filepath.Join(s.config.Dir, "data", "headrace.db"))
	}
	return err
}

func (s *storedLab) starts(ctx context.Context, _ int) error {
	return s.time("Start the server", 2*s.lab.rounds+1, func() error { return s.serve(ctx) })
}

// time notes the quickest call. The two sizes are measured a minute apart, and a median would also show how its load has changed.
func (s *storedLab) time(name string, count int, call func() error) error {
	took := make([]float64, count)
	for i := range took {
		began := time.Now()
		if err := call(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		took[i] = time.Since(began).Seconds() * 1000
	}
	s.note(name, slices.Min(took))
	return nil
}

// idles covers the heartbeat and the sweeps for due runs, orphans and callbacks.
func (s *storedLab) idles(ctx context.Context, _ int) error {
	const seconds = 5
	if err := s.serve(ctx); err != nil {
		return err
	}
	time.Sleep(3 * time.Second) // The server gives back what its start took.
	before := s.busyMilliseconds(ctx)
	time.Sleep(seconds * time.Second)
	s.note("Idle CPU in each second, with the database's", (s.busyMilliseconds(ctx)-before)/seconds)
	return nil
}

// expires restarts the server with a retention that the oldest runs have passed, and a bundle to look at that no run has.
func (s *storedLab) expires(ctx context.Context, size int) error {
	s.stop()
	if _, err := s.db.Exec(ctx, `INSERT INTO bundles (workspace, digest, flow, bundle, check_at) SELECT workspace, 'unused', 'steady', bundle, 0 FROM bundles LIMIT 1`); err != nil {
		return err
	}
	last, err := sqldb.One(ctx, s.db, sqldb.Column[string], s.numbered(size-expiredRuns, size-expiredRuns+1)+`SELECT copy FROM copies`)
	if err != nil {
		return err
	}
	if err := s.serve(ctx, fmt.Sprint("--retention=", time.Since(s.timeOf(size-expiredRuns))-time.Second)); err != nil {
		return err
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		left, err := sqldb.All(ctx, s.db, sqldb.Column[int], `SELECT 1 FROM runs WHERE id = $1 UNION ALL SELECT 1 FROM bundles WHERE digest = 'unused'`, last)
		if err != nil || len(left) == 0 {
			s.note("Retention, with its rests, for each 1,000 runs", time.Since(began).Seconds()*1e6/expiredRuns)
			return err
		}
	}
}
