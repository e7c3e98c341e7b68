package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	tracesPath = "/v1/traces"
	grpcPort   = "4317"
)

// destination is where spans go.
type destination struct {
	url  string
	grpc bool
}

// findDestination returns nil if traces are off. Its errors quote no address, which may hold a password.
func findDestination(flag string, getenv func(string) string) (*destination, error) {
	if strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") || getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	setting, text, whole := "--otlp-endpoint", flag, false
	if text == "" {
		setting, text, whole = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), true
	}
	if text == "" {
		setting, text, whole = "OTEL_EXPORTER_OTLP_ENDPOINT", getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), false
	}
	if text == "" {
		return nil, nil
	}
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, fault.Invalid("INVALID_CONFIG", "%s must look like http://HOST:4318, or http://HOST:4317 for gRPC; https:// uses TLS", setting)
	}
	if address.User != nil || address.RawQuery != "" {
		return nil, fault.Invalid("INVALID_CONFIG", "%s must hold no user and no query; give credentials in OTEL_EXPORTER_OTLP_HEADERS", setting)
	}
	switch protocol := cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), getenv("OTEL_EXPORTER_OTLP_PROTOCOL")); {
	case protocol == "grpc" || protocol == "" && address.Port() == grpcPort:
		return &destination{url: address.Scheme + "://" + address.Host, grpc: true}, nil
	case protocol != "" && protocol != "http/protobuf":
		return nil, fault.Invalid("INVALID_CONFIG", "OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf, not %s", fault.Quote(protocol))
	case !whole && !strings.HasSuffix(address.Path, tracesPath):
		address.Path = strings.TrimSuffix(address.Path, "/") + tracesPath
	}
	return &destination{url: address.String()}, nil
}

func (t *Telemetry) export(ctx context.Context, to *destination, service, version string) (err error) {
	sender := &reportingExporter{telemetry: t, warning: rate.Sometimes{Interval: time.Minute}}
	if to.grpc {
		sender.SpanExporter, err = otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(to.url))
	} else {
		sender.SpanExporter, err = otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(to.url))
	}
	if err != nil {
		return fault.Invalid("INVALID_CONFIG", "--otlp-endpoint: %v", err)
	}
	own := []attribute.KeyValue{attribute.String("service.name", service), attribute.String("service.version", version), attribute.String("service.instance.id", rand.Text())}
	// The command line is left out, since flags may hold secrets.
	origin, err := resource.New(ctx, resource.WithAttributes(own...), resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		t.log.WarnContext(ctx, "spans will lack some attributes of this process", "error", err)
	}
	t.provider = sdktrace.NewTracerProvider(sdktrace.WithBatcher(sender), sdktrace.WithResource(origin))
	t.tracer = t.provider.Tracer("github.com/headrace-dev/headrace")
	return nil
}

// reportingExporter keeps failures from the SDK's global handler, which would write each to standard error in a format of its own.
type reportingExporter struct {
	sdktrace.SpanExporter
	telemetry *Telemetry
	warning   rate.Sometimes
}

func (e *reportingExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	result := outcomeOK
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		result = "failed"
		e.warning.Do(func() { e.telemetry.log.WarnContext(ctx, "spans could not be exported", "error", err) })
	}
	if e.telemetry.counts() {
		e.telemetry.metrics.spans.WithLabelValues(result).Add(float64(len(spans)))
	}
	return nil
}
