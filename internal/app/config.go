// Package app wires Headrace together. It alone knows which services share a
// process, and which database, bus and blob store they are given.
package app

import (
	"net/url"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/oidc"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
	sandbox "github.com/headrace-dev/headrace/services/code-sandbox"
	"github.com/headrace-dev/headrace/services/executor"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
	modelgateway "github.com/headrace-dev/headrace/services/model-gateway"
)

// DefaultInternalAddr is where a process listens for other services if they are split and it is given no address.
const DefaultInternalAddr = "127.0.0.1:9091"

// shortestLease leaves an executor room for several heartbeats.
const shortestLease = 100 * time.Millisecond

// Config is the settings of the platform, in a server or inside a command. The flags of the same names describe them.
type Config struct {
	DataDir                string
	DatabaseURL            string
	NATSURL                string
	NATSCA                 string
	NATSCreds              string
	BlobURL                string
	EncryptionKey          string
	PreviousEncryptionKeys string
	Model                  string
	ModelTries             int
	ModelPrices            string
	EgressAllow            []string
	Limits                 limits.Limits
	Load                   Load
	Sandbox                sandbox.Config
	Telemetry              telemetry.Config
	// QdrantURL and QdrantAPIKey give the default vector store.
	QdrantURL, QdrantAPIKey string
	// SandboxRequired stops a process whose sandbox cannot run code, before it listens.
	SandboxRequired bool
	// Executor's Limits and OneShot are set by this package.
	Executor executor.Config
	// Getenv reads the variables that give the user's data folder and the model providers' settings.
	Getenv func(string) string
}

// DefaultConfig returns the embedded deployment, in an empty environment.
func DefaultConfig() Config {
	return Config{ModelTries: modelgateway.DefaultTries, Limits: limits.Default(), Load: defaultLoad(), Executor: executor.DefaultConfig(), Sandbox: sandbox.DefaultConfig(), Getenv: func(string) string { return "" }}
}

// ServerConfig is the settings of a server.
type ServerConfig struct {
	Config
	// DrainDelay is how long a stopping server goes on as usual after it has turned readiness off.
	DrainDelay time.Duration
	// AuditRetention is 0 to keep audit events for ever.
	AuditRetention time.Duration
	// SkipMigrations refuses tables that are behind, in place of migrating them.
	SkipMigrations bool
	// ConsoleLink says whether to announce a sign-in link for the admin: on, off, or else only on a private machine.
	ConsoleLink string

	MetricsAddr                                  string
	Targets                                      []string
	HTTPAddr, GRPCAddr, InternalAddr, PprofAddr  string
	RegistryAddr, ExecutorAddr, ModelGatewayAddr string
	RetrievalAddr, GuardrailAddr, SandboxAddr    string
	TLS, InternalTLS                             pki.Files
	OIDC                                         oidc.Config
	SandboxSessionKey                            string
	AdminKey, ClusterSecret                      string
}

// DefaultServerConfig returns every service in one process, on loopback.
func DefaultServerConfig() ServerConfig {
	return ServerConfig{Config: DefaultConfig(), AuditRetention: registry.DefaultAuditRetention, Targets: []string{allTargets}, HTTPAddr: "127.0.0.1:8080", GRPCAddr: "127.0.0.1:9090"}
}

// misconfigured refuses a setup. Its message names a flag, and never quotes one that may hold a secret.
func misconfigured(format string, args ...any) error {
	return fault.Invalid("INVALID_CONFIG", format, args...)
}

func (c *Config) check() error {
	if c.DatabaseURL != "" && !isURL(c.DatabaseURL, "postgres", "postgresql") {
		return misconfigured("--database-url must look like postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded; omit it for SQLite")
	}
	for server := range strings.SplitSeq(c.NATSURL, ",") {
		if c.NATSURL != "" && !isURL(strings.TrimSpace(server), "nats", "tls", "ws", "wss") {
			return misconfigured("--nats-url must look like nats://HOST:4222, with special characters percent-encoded")
		}
	}
	if c.NATSURL == "" && c.NATSCA+c.NATSCreds != "" {
		return misconfigured("--nats-ca and --nats-creds need --nats-url")
	}
	if c.BlobURL != "" && !isURL(c.BlobURL, "s3") {
		return misconfigured("--blob-url must look like s3://BUCKET/PREFIX")
	}
	if connection, model, direct := strings.Cut(c.Model, "/"); direct && (connection == "" || model == "") {
		return misconfigured("--model (HEADRACE_MODEL) must be CONNECTION/MODEL, such as openai/gpt-4o-mini, or a named model, not %s", fault.Quote(c.Model))
	}
	if c.Load.BytesInFlight/2 < c.Limits.RequestBytes {
		return misconfigured("--max-bytes-in-flight must be at least twice --max-request-bytes")
	}
	if c.Executor.Lease < shortestLease {
		return misconfigured("--lease must be at least %s", shortestLease)
	}
	if c.Executor.DrainTimeout < 0 {
		return misconfigured("--drain-timeout must not be negative")
	}
	return nil
}

func isURL(text string, schemes ...string) bool {
	_, err := url.Parse(text)
	for _, scheme := range schemes {
		if strings.HasPrefix(text, scheme+"://") {
			return err == nil
		}
	}
	return false
}

// checkCluster refuses a process that could not work with the services that run elsewhere.
func (c *ServerConfig) checkCluster(hosted targetSet) error {
	if c.DrainDelay < 0 {
		return misconfigured("--drain-delay must not be negative")
	}
	if hosted.split() {
		for _, t := range hosted {
			if t.usesDatabase && c.DatabaseURL == "" {
				return misconfigured("--target %s needs --database-url: split services share PostgreSQL", t.name)
			}
			if t.usesBus && c.NATSURL == "" {
				return misconfigured("--target %s needs --nats-url: split services share NATS", t.name)
			}
		}
	}
	if err := c.checkTransport(hosted); err != nil {
		return err
	}
	for _, t := range hosted {
		for _, callee := range t.calls {
			if hosted.has(callee) {
				continue
			}
			peer := targetNamed(callee).peer(c)
			if _, err := rpc.SplitAddrs(*peer.Addr); err != nil {
				return misconfigured("--target %s needs --%s: the --internal-addr of %s, as HOST:PORT, or several with commas between them", t.name, peer.Flag, callee)
			}
		}
	}
	return nil
}
