// Package collector receives OpenTelemetry spans over OTLP, by HTTP and by gRPC, on the protocol's own messages.
package collector

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	servicev1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Span is a span that has arrived. Its ids are in hex.
type Span struct {
	Trace, ID, Parent string
	Service, Name     string
	Attributes        map[string]string
	// Error is the description of a span that failed.
	Error string
}

// Collector keeps all that it is sent.
type Collector struct {
	servicev1.UnimplementedTraceServiceServer
	// HTTP and GRPC are its URLs.
	HTTP, GRPC string

	mu    sync.Mutex
	spans []Span
	raw   strings.Builder
}

// New starts a collector on loopback, which lasts until the test ends.
func New(t testing.TB) *Collector {
	t.Helper()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c, mux, server := &Collector{GRPC: "http://" + socket.Addr().String()}, http.NewServeMux(), grpc.NewServer()
	servicev1.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(socket) }() // It fails only once it is stopped.
	t.Cleanup(server.Stop)
	mux.HandleFunc("POST /v1/traces", c.serveHTTP)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	c.HTTP = web.URL
	return c
}

func (c *Collector) serveHTTP(w http.ResponseWriter, r *http.Request) {
	req := &servicev1.ExportTraceServiceRequest{}
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, req) != nil {
		http.Error(w, "not an ExportTraceServiceRequest", http.StatusBadRequest)
	} else if _, err := c.Export(r.Context(), req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// Export implements TraceService.
func (c *Collector) Export(_ context.Context, req *servicev1.ExportTraceServiceRequest) (*servicev1.ExportTraceServiceResponse, error) {
	raw, err := proto.Marshal(req)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw.Write(raw)
	for _, resource := range req.GetResourceSpans() {
		service := flatten(resource.GetResource().GetAttributes())["service.name"]
		for _, scope := range resource.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, read(service, s))
			}
		}
	}
	return &servicev1.ExportTraceServiceResponse{}, nil
}

func read(service string, s *tracev1.Span) Span {
	return Span{
		Trace: hex.EncodeToString(s.GetTraceId()), ID: hex.EncodeToString(s.GetSpanId()), Parent: hex.EncodeToString(s.GetParentSpanId()),
		Service: service, Name: s.GetName(), Attributes: flatten(s.GetAttributes()), Error: s.GetStatus().GetMessage(),
	}
}

func flatten(attributes []*commonv1.KeyValue) map[string]string {
	flat := map[string]string{}
	for _, a := range attributes {
		flat[a.GetKey()] = show(a.GetValue())
	}
	return flat
}

func show(v *commonv1.AnyValue) string {
	switch v := v.GetValue().(type) {
	case *commonv1.AnyValue_StringValue:
		return v.StringValue
	case *commonv1.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *commonv1.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	case *commonv1.AnyValue_BoolValue:
		return fmt.Sprint(v.BoolValue)
	case *commonv1.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, show(item))
		}
		return fmt.Sprint(items)
	default:
		return ""
	}
}

// Spans returns the spans so far, in the order of their arrival.
func (c *Collector) Spans() []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Saw reports whether text was anywhere in what has arrived, in whichever case.
func (c *Collector) Saw(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Contains(strings.ToLower(c.raw.String()), strings.ToLower(text))
}
