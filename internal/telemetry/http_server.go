package telemetry

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// Handler observes the requests to next. It records their route, which next gives to Route, and never their path.
func (t *Telemetry) Handler(next http.Handler) http.Handler {
	if t == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, ctx, method := time.Now(), r.Context(), methodName(r.Method)
		if t.traces() {
			ctx = under(ctx, strings.Join(r.Header.Values(parentHeader), ","), strings.Join(r.Header.Values(stateHeader), ","))
		}
		ctx, s := t.start(ctx, method, trace.SpanKindServer)
		x := &exchange{ResponseWriter: w}
		defer func() {
			status := cmp.Or(x.status, http.StatusOK)
			if t.counts() {
				route := cmp.Or(x.route, other)
				t.metrics.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
				t.metrics.requestSeconds.WithLabelValues(method, route).Observe(time.Since(began).Seconds())
			}
			if s != nil {
				endRequest(s, method, x.route, status)
			}
		}()
		next.ServeHTTP(x, r.WithContext(context.WithValue(ctx, exchangeKey{}, x)))
	})
}

func endRequest(s *span, method, route string, status int) {
	s.set(attribute.String("http.request.method", method), attribute.Int("http.response.status_code", status))
	if route != "" {
		s.otel.SetName(method + " " + route)
		s.set(attribute.String("http.route", route))
	}
	if status >= http.StatusInternalServerError {
		s.fail(strconv.Itoa(status), "")
	}
	s.end(nil)
}

// Route names the request of ctx by a pattern such as /v1/runs/{id}. It asks for that only if the request is observed.
func Route(ctx context.Context, pattern func() string) {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		x.route = pattern()
	}
}

func methodName(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return method
	default:
		return "_OTHER"
	}
}

type exchangeKey struct{}

// exchange notes a request's route and its reply's status.
type exchange struct {
	http.ResponseWriter
	route  string
	status int
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and set deadlines.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }
