package gateway_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/gateway"
	"github.com/headrace-dev/headrace/internal/fault"
)

const passed = `{"status":"ok"}` + "\n"

func probed(t *testing.T, readiness error, next http.Handler) client {
	return serve(t, gateway.Probes(func(context.Context) error { return readiness }, next))
}

func TestProbesNeedNoKey(t *testing.T) {
	c := probed(t, nil, handler(t, (&executor{}).inProcess()))
	c.do("GET /healthz", nil, "Authorization", "").wantBody(passed)
	c.do("GET /readyz", nil, "Authorization", "").wantBody(passed)
	c.do("HEAD /readyz", nil).wantBody("")
	c.do("POST /healthz", nil).wantError(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "GET or HEAD")
	c.do("GET /v1/runs", nil, "Authorization", "").wantError(http.StatusUnauthorized, "KEY_MISSING", "API key")
}

func TestAProcessThatIsNotReadyIsStillAlive(t *testing.T) {
	c := probed(t, errors.New("cannot reach db.internal"), nil)
	c.do("GET /healthz", nil).wantBody(passed)
	if message := c.do("GET /readyz", nil).wantError(http.StatusServiceUnavailable, "UNAVAILABLE", "not ready"); strings.Contains(message, "db.internal") {
		t.Errorf("anyone is told %q", message)
	}
	c.do("GET /v1/runs", nil).wantError(http.StatusNotFound, "ROUTE_NOT_FOUND", "/v1/runs")

	probed(t, fault.Refused("DRAINING", "shutting down"), nil).do("GET /readyz", nil).wantError(http.StatusServiceUnavailable, "UNAVAILABLE", "shutting down")
}
