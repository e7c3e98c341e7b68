package gateway_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

func failing(err error) *executor {
	return &executor{start: func(context.Context, *executorv1.StartRunRequest) (*executorv1.Run, error) { return nil, err }}
}

func TestTheErrorBody(t *testing.T) {
	refusal := fault.Invalid("INVALID_FLOW", "one fault")
	refusal.Details = []proto.Message{&flowv1.Fault{Filename: "f.yaml", Line: 2, Column: 3, Message: "no start"}}
	const want = `{"code":3,"message":"one fault","details":[` +
		`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"INVALID_FLOW","domain":"headrace.dev"},` +
		`{"@type":"type.googleapis.com/headrace.flow.v1.Fault","filename":"f.yaml","line":2,"column":3,"message":"no start"}]}` + "\n"
	bothWays(t, failing(refusal), func(c client) {
		r := c.do(startRun, nil)
		if got := r.text(); r.status != http.StatusBadRequest || got != want {
			c.Errorf("got %d %s", r.status, got)
		}
	})
}

func TestRetryAfterIsRoundedUp(t *testing.T) {
	busy := &fault.Error{Code: codes.ResourceExhausted, Reason: "BUSY", Message: "later", RetryAfter: 1200 * time.Millisecond}
	bothWays(t, failing(busy), func(c client) {
		r := c.do(startRun, nil)
		r.wantError(http.StatusTooManyRequests, "BUSY", "later")
		r.wantHeader("Retry-After", "2")
	})
}

func TestUnknownErrorsAreHidden(t *testing.T) {
	bothWays(t, failing(errors.New("table runs is locked")), func(c client) {
		if message := c.do(startRun, nil).wantError(http.StatusInternalServerError, "INTERNAL", "log reference"); strings.Contains(message, "table") {
			c.Errorf("the caller is told %q", message)
		}
	})
}

func TestAServiceThatIsDownKeepsItsAddressHidden(t *testing.T) {
	conn, server := (&executor{start: echo}).overTCP(t)
	c := serve(t, handler(t, conn))
	if r := c.do(startRun, nil); r.status != http.StatusOK {
		t.Fatal(r.text())
	}
	server.Stop()
	for _, line := range []string{startRun, "GET /v1/runs/r/events"} {
		if message := c.do(line, nil).wantError(http.StatusServiceUnavailable, "UNAVAILABLE", "try again"); strings.Contains(message, "127.0.0.1") {
			t.Errorf("the caller is told %q", message)
		}
	}
}

func TestUnknownRoutesAndMethods(t *testing.T) {
	c := serve(t, handler(t, (&executor{}).inProcess()))
	for _, line := range []string{"GET /v2/runs", "GET /v1/runs/r/nothing", "POST /v1/runs/r:pause", "GET /favicon.ico"} {
		c.do(line, nil).wantError(http.StatusNotFound, "ROUTE_NOT_FOUND", "/openapi.json")
	}
	for line, allowed := range map[string]string{
		"PUT /v1/runs": "GET, POST", "GET /v1/flows/f/runs": "POST", "GET /v1/runs/r:cancel": "POST",
		"POST /v1/files/f": "DELETE, GET", "POST /openapi.json": "GET, HEAD",
	} {
		r := c.do(line, nil)
		r.wantError(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "takes")
		r.wantHeader("Allow", allowed)
	}
}
