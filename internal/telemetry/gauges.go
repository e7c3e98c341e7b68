package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	// backlogAge keeps any number of scrapers to one query a second.
	backlogAge      = time.Second
	backlogPatience = 2 * time.Second
)

// Backlog is the state of all runs in the database, whichever executor has them.
type Backlog struct {
	Due, Running, Waiting, Approvals int64
	// Held is the runs that would be due but for their workspace's limit.
	Held int64
	// OldestDue is how long the run that has been due longest has been so.
	OldestDue time.Duration
}

// WatchBacklog has each scrape ask read. While that fails the gauges are absent, since zero would tell an autoscaler to shrink.
func (t *Telemetry) WatchBacklog(read func(context.Context) (Backlog, error)) {
	if !t.counts() {
		return
	}
	t.metrics.zeroRuns()
	gauge := func(name, help string) *prometheus.Desc { return prometheus.NewDesc(prefix+name, help, nil, nil) }
	t.metrics.registry.MustRegister(&backlogCollector{
		read: read, recent: cache.NewRecent[Backlog](1, backlogAge),
		gauges: [...]*prometheus.Desc{
			gauge("runs_due", "Runs in the cluster that are due and have no executor."),
			gauge("runs_due_oldest_seconds", "How long the oldest of those has been due."),
			gauge("runs_held", "Runs in the cluster that wait for their workspace's limit on running runs."),
			gauge("runs_running", "Runs in the cluster that an executor drives."),
			gauge("runs_waiting", "Runs in the cluster that wait for an approval or a timer."),
			gauge("approvals_pending", "Approvals in the cluster that have no decision."),
		},
	})
}

type backlogCollector struct {
	read   func(context.Context) (Backlog, error)
	recent *cache.Recent[Backlog]
	gauges [6]*prometheus.Desc
}

func (c *backlogCollector) Describe(into chan<- *prometheus.Desc) {
	for _, gauge := range c.gauges {
		into <- gauge
	}
}

func (c *backlogCollector) Collect(into chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), backlogPatience)
	defer cancel()
	b, err := c.recent.Get(ctx, "", c.read)
	if err != nil {
		into <- prometheus.NewInvalidMetric(c.gauges[0], err)
		return
	}
	for i, value := range [...]float64{float64(b.Due), b.OldestDue.Seconds(), float64(b.Held), float64(b.Running), float64(b.Waiting), float64(b.Approvals)} {
		into <- prometheus.MustNewConstMetric(c.gauges[i], prometheus.GaugeValue, value)
	}
}

// WatchDatabase reports on a database's pool of connections.
func (t *Telemetry) WatchDatabase(db sqldb.DB) {
	t.gauge("db_connections_in_use", "Database connections that are in use.", func() int { return db.Pool().InUse })
	t.gauge("db_connections_open", "Database connections that are open.", func() int { return db.Pool().Open })
	t.gauge("db_connections_max", "The most database connections that the process opens.", func() int { return db.Pool().Max })
	if t.counts() {
		t.metrics.registry.MustRegister(prometheus.NewCounterFunc(
			prometheus.CounterOpts{Name: prefix + "db_wait_seconds_total", Help: "Time spent waiting for a database connection."},
			func() float64 { return db.Pool().Waited.Seconds() }))
	}
}

// WatchBus reports whether NATS is connected.
func (t *Telemetry) WatchBus(connected func() bool) {
	t.gauge("nats_connected", "1 while the process is connected to NATS.", func() int {
		if connected() {
			return 1
		}
		return 0
	})
}

// WatchSandboxes reports how many sandboxes wait in the pool, run code and hold sessions.
func (t *Telemetry) WatchSandboxes(load func() (ready, executing, sessions int)) {
	t.gauge("sandbox_pool_ready", "Sandboxes that have started and wait for code.", func() int { n, _, _ := load(); return n })
	t.gauge("sandbox_executions_running", "Executions that hold one of the places of --sandbox-executions.", func() int { _, n, _ := load(); return n })
	t.gauge("sandbox_sessions", "Sessions that this replica holds.", func() int { _, _, n := load(); return n })
}

func (t *Telemetry) gauge(name, help string, read func() int) {
	if t.counts() {
		t.metrics.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, func() float64 { return float64(read()) }))
	}
}
