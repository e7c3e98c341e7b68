// Package telemetry is what a process tells its operator: OpenTelemetry traces, Prometheus metrics and the ids in its logs.
package telemetry

// Config is the settings of telemetry. The flags of the same names describe them.
type Config struct {
	OTLPEndpoint string
	TraceContent bool
}
