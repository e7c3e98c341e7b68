// Package telemetry is what a process tells its operator: OpenTelemetry traces, Prometheus metrics and the ids in its logs.
//
// It alone decides what a span or a label may hold. Callers hand it whole requests and errors, and it takes the
// text in them only under Config.TraceContent. Every method works on a nil *Telemetry, and then does nothing.
package telemetry

import (
	"context"
	"log/slog"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushPatience is how long a process that stops waits for the collector.
const flushPatience = 3 * time.Second

// Config is the settings of telemetry. The flags of the same names describe them.
type Config struct {
	OTLPEndpoint string
	TraceContent bool
	// Version is the program's, and no flag.
	Version string
}

// Process describes the process that reports.
type Process struct {
	// Service is the service.name, unless an OTEL_* variable gives another.
	Service string
	// Scraped says that Metrics will be served.
	Scraped bool
	// Getenv reads the variables that switch traces on. The SDK reads the other OTEL_* variables by itself.
	Getenv func(string) string
	Log    *slog.Logger
}

// Telemetry is one process's traces and metrics.
type Telemetry struct {
	// These two are nil without traces.
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	content  bool
	// metrics is nil if nobody scrapes.
	metrics *metrics
	log     *slog.Logger
}

// Open returns nil if there are neither traces nor metrics. It does not wait for the collector.
func Open(ctx context.Context, cfg Config, p Process) (*Telemetry, error) {
	to, err := findDestination(cfg.OTLPEndpoint, p.Getenv)
	if err != nil && cfg.OTLPEndpoint != "" {
		return nil, err
	} else if err != nil {
		// The variables may be meant for another program.
		p.Log.WarnContext(ctx, "traces are off", "error", err)
	}
	if to == nil && !p.Scraped {
		return nil, nil
	}
	t := &Telemetry{content: cfg.TraceContent, log: p.Log}
	if p.Scraped {
		t.metrics = newMetrics(p.Service, cfg.Version)
	}
	if to != nil {
		err := t.export(ctx, to, p.Service, cfg.Version)
		return t, err
	}
	return t, nil
}

// Close sends the spans that are still in memory. A collector that is down is no failure of the process.
func (t *Telemetry) Close() error {
	if !t.traces() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.log.Warn("the last spans could not be exported", "error", err)
	}
	return nil
}

func (t *Telemetry) traces() bool { return t != nil && t.tracer != nil }

func (t *Telemetry) counts() bool { return t != nil && t.metrics != nil }
