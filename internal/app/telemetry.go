package app

import (
	"context"

	"github.com/headrace-dev/headrace/internal/telemetry"
)

// openTelemetry comes before all else is opened, so that it is closed last and sends the spans of the drain.
func (p *process) openTelemetry(ctx context.Context) (err error) {
	service := "headrace"
	if len(p.hosted) == 1 {
		service += "-" + p.hosted[0].name
	}
	p.telemetry, err = telemetry.Open(ctx, p.cfg.Telemetry, telemetry.Process{Service: service, Scraped: p.cfg.MetricsAddr != "", Getenv: p.cfg.Getenv, Log: p.log})
	p.onClose(p.telemetry.Close)
	return err
}
