package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
)

// platformFlag annotates the flags that set up the platform, in serve or inside another command.
const platformFlag = "platform"

// settings holds the flags that every command has.
type settings struct {
	json                bool
	server, apiKey      string
	serverTLS, serverCA string
	logLevel            string
	logFormat           string
	platform            app.Config
}

func (s *settings) declareGlobalFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.json, "json", false, "print JSON, in the form of the REST API")
	flags.StringVar(&s.server, "server", "", "the gRPC address of a server, as `HOST:PORT`")
	flags.Var(oneOf(&s.serverTLS, "auto", "on", "off"), "server-tls", "on, off or auto, which is the default: TLS unless --server is on loopback and there is no --server-ca")
	flags.StringVar(&s.serverCA, "server-ca", "", "the PEM `FILE` of the server's CA; the system's if omitted")
	flags.StringVar(&s.apiKey, "api-key", "", "the API `KEY` or OIDC token for --server")
	flags.StringVar(&s.platform.DataDir, "data-dir", "", "the `FOLDER` for the platform's data; headrace in your user data folder if omitted")
}

func (s *settings) declarePlatformFlags(into *pflag.FlagSet) {
	flags := pflag.NewFlagSet(platformFlag, pflag.ContinueOnError)
	p := &s.platform
	flags.StringVar(&p.Model, "model", "", "the model of nodes that name none, as `CONNECTION/MODEL` or a named model")
	flags.Var(count(&p.ModelTries), "model-tries", "how often a failing model is asked in one call, the first time included")
	flags.StringVar(&p.ModelPrices, "model-prices", "", "a YAML `FILE` of model prices, which lie over the built-in ones")
	flags.StringSliceVar(&p.EgressAllow, "egress-allow", nil, "private `ADDRESSES` that flows may reach: hosts, host:port or CIDR ranges, with commas between")
	flags.StringVar(&p.DatabaseURL, "database-url", "", "a postgres:// `URL`; SQLite in the data folder if omitted")
	flags.StringVar(&p.NATSURL, "nats-url", "", "the `URL` of NATS with JetStream, or several with commas between; NATS in the process if omitted")
	flags.StringVar(&p.NATSCA, "nats-ca", "", "the PEM `FILE` of the CA of NATS, which must then speak TLS; the system's for tls:// if omitted")
	flags.StringVar(&p.NATSCreds, "nats-creds", "", "the `FILE` of a NATS user's JWT and seed")
	flags.StringVar(&p.BlobURL, "blob-url", "", "an s3://BUCKET/PREFIX `URL` for files and large values; kept with the database if omitted")
	flags.StringVar(&p.QdrantURL, "qdrant-url", "", "the gRPC `URL` of a Qdrant for new knowledge bases that name no store; the embedded store if omitted")
	flags.StringVar(&p.QdrantAPIKey, "qdrant-api-key", "", "the API `KEY` for --qdrant-url")
	flags.StringVar(&p.EncryptionKey, "encryption-key", "", "the `KEY` that encrypts connections' secrets: 32 bytes in hex or base64; made once in the data folder if omitted")
	flags.StringVar(&p.PreviousEncryptionKeys, "previous-encryption-keys", "", "earlier encryption `KEYS`, with commas between, which are needed until a rotation is complete")
	flags.Var(oneOf(&s.logLevel, "debug", "info", "warn", "error"), "log-level", "debug, info, warn or error; if omitted, info for serve and warn for other commands")
	flags.Var(oneOf(&s.logFormat, "text", "json"), "log-format", "text or json; if omitted, json with --json and otherwise text")
	flags.StringVar(&p.Telemetry.OTLPEndpoint, "otlp-endpoint", "", "the `URL` of an OpenTelemetry collector, such as http://collector:4318; if omitted, the OTEL_* variables decide, and without them there are no traces")
	flags.BoolVar(&p.Telemetry.TraceContent, "trace-content", false, "put prompts, answers, tool arguments and error messages in traces")

	flags.Var(count(&p.Executor.MaxRuns), "max-runs", "how many runs an executor drives at once")
	flags.Var(count(&p.Executor.Workers), "workers", "how many model and HTTP calls an executor has in flight at once")
	flags.DurationVar(&p.Executor.Lease, "lease", p.Executor.Lease, "how long an executor may be silent before others take over its runs")
	flags.DurationVar(&p.Executor.DrainTimeout, "drain-timeout", p.Executor.DrainTimeout, "how long a stopping process waits for calls in flight")

	b := &p.Sandbox
	flags.StringVar(&b.Bubblewrap, "sandbox-bubblewrap", "", "the `PATH` of bwrap; looked for if omitted")
	flags.StringVar(&b.Python, "sandbox-python", "", "the `PATH` of the Python that runs code; the system's if omitted")
	flags.StringVar(&b.Node, "sandbox-node", "", "the `PATH` of the Node.js that runs code; the system's if omitted")
	flags.StringVar(&b.CacheDir, "sandbox-cache-dir", "", "the `FOLDER` of installed dependencies; one in /var/tmp if omitted")
	flags.StringVar(&b.Addr, "sandbox-advertise-addr", "", "the `HOST:PORT` at which other replicas reach this one's sessions; --internal-addr if omitted")
	flags.BoolVar(&p.SandboxRequired, "sandbox-required", false, "start only once Python and JavaScript have each run in a sandbox")
	flags.BoolVar(&b.Network, "sandbox-network", false, "let code that asks for it reach the addresses that flows may")
	flags.DurationVar(&b.Timeout, "sandbox-timeout", b.Timeout, "the longest that code may run")
	flags.DurationVar(&b.CPU, "sandbox-cpu", b.CPU, "the most CPU time that code may use")
	flags.Var(size(&b.MemoryBytes, math.MaxInt), "sandbox-memory", "the most memory of a sandbox")
	flags.Var(size(&b.DiskBytes, math.MaxInt), "sandbox-disk", "the size of each scratch folder of a sandbox")
	flags.Var(size(&b.OutputBytes, rpc.LargestMessage), "sandbox-output", "the most that code may print on each stream")
	flags.Var(count(&b.Processes), "sandbox-processes", "the most processes and threads in a sandbox")
	flags.Var(count(&b.Executions), "sandbox-executions", "how many executions run at once")
	flags.Var(count(&b.Sessions), "sandbox-sessions", "the most sessions that a replica holds")
	flags.Var(count(&b.Pool), "sandbox-pool", "how many sandboxes wait for each language that has been used")

	declareLoadFlags(flags, p)
	l := &p.Limits
	flags.Var(size(&l.RequestBytes, rpc.LargestMessage), "max-request-bytes", "the largest API request")
	flags.Var(size(&l.FileBytes, math.MaxInt32), "max-file-bytes", "the largest uploaded file")
	flags.Var(size(&l.ReplyBytes, rpc.LargestMessage), "max-reply-bytes", "the largest reply from an outside service")
	flags.Var(size(&l.ValueBytes, rpc.LargestMessage), "max-value-bytes", "the largest value that one node may build")
	flags.Var(size(&l.FlowBytes, rpc.LargestMessage), "max-flow-bytes", "the largest flow file")
	flags.Var(size(&l.TemplateBytes, rpc.LargestMessage), "max-template-bytes", "the largest output of a template")
	flags.Var(count(&l.TemplateSteps), "max-template-steps", "the most steps that a template may take")
	flags.Var(count(&l.Nodes), "max-nodes", "the most nodes in a flow")
	flags.Var(count(&l.Nesting), "max-nesting", "the most levels of lists and objects in a value")
	flags.Var(count(&l.SubflowDepth), "max-subflow-depth", "the most levels of subflows")
	flags.Var(count(&l.ListItems), "max-list-items", "the most items in a list")

	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{platformFlag: {}}
		into.AddFlag(flag)
	})
}

// variable names the environment variable of a flag.
func variable(flag *pflag.Flag) string {
	return "HEADRACE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// settle fills the flags that were not given from their variables. It runs after
// parsing, so a secret from the environment never becomes a default that help shows.
func (c *cli) settle(flags *pflag.FlagSet) error {
	if i := slices.IndexFunc(c.Args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return fmt.Errorf("argument %d is not valid UTF-8", i+1)
	}
	var faults []error
	flags.VisitAll(func(flag *pflag.Flag) {
		text := c.Getenv(variable(flag))
		if flag.Changed || text == "" || cobrasOwn(flag) {
			return
		}
		// A flag that holds a secret takes any text, so none is quoted here.
		if err := flag.Value.Set(text); err != nil {
			faults = append(faults, fmt.Errorf("%s cannot be %s: %w", variable(flag), fault.Quote(text), err))
		}
	})
	c.platform.Getenv, c.platform.Telemetry.Version = c.Getenv, version()
	return errors.Join(faults...)
}

// logger writes to standard error, from --log-level or else from level up.
func (c *cli) logger(level slog.Level) *slog.Logger {
	if c.logLevel != "" {
		_ = level.UnmarshalText([]byte(c.logLevel)) // The flag takes only the names of levels.
	}
	options := &slog.HandlerOptions{Level: level}
	if c.logFormat == "json" || c.logFormat == "" && c.json {
		return slog.New(telemetry.WithIDs(slog.NewJSONHandler(c.stderr, options)))
	}
	return slog.New(telemetry.WithIDs(slog.NewTextHandler(c.stderr, options)))
}
