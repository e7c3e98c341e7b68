package cli

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the gRPC and REST APIs",
		Long: `Serve the gRPC and REST APIs until SIGTERM or Ctrl-C.

Once ready, it prints the addresses that it listens on, and on the first start
an admin key. On a private machine it also prints a link that signs one browser
in to the console. Logs go to standard error. With --json, both are JSON.`,
		Example: `  headrace serve
  headrace serve --database-url postgres://db/headrace --nats-url nats://nats:4222`,
	}
	cfg := app.DefaultServerConfig()
	flags := cmd.Flags()
	flags.StringSliceVar(&cfg.Targets, "target", cfg.Targets, "the `SERVICES` to run: all, or some of "+strings.Join(app.Targets(), ", "))
	flags.StringVar(&cfg.HTTPAddr, "http-addr", cfg.HTTPAddr, "the `ADDRESS` for REST and the probes; port 0 picks a free one")
	flags.StringVar(&cfg.GRPCAddr, "grpc-addr", cfg.GRPCAddr, "the `ADDRESS` for the public gRPC API")
	flags.StringVar(&cfg.InternalAddr, "internal-addr", "", "the `ADDRESS` for calls from other services; if omitted, "+app.DefaultInternalAddr+" where services are split")
	flags.StringVar(&cfg.MetricsAddr, "metrics-addr", "", "the `ADDRESS` for /metrics and the probes, in plain HTTP and without a key; off if omitted")
	flags.StringVar(&cfg.PprofAddr, "pprof-addr", "", "the `ADDRESS` on loopback for Go's profiler, which asks for no key; off if omitted")
	flags.DurationVar(&cfg.DrainDelay, "drain-delay", 0, "how long a stopping server still takes calls after /readyz fails, so that load balancers can notice")
	flags.Var(age(&cfg.AuditRetention), "audit-retention", "how long audit events are kept, such as 90d; 0 keeps them for ever")
	flags.StringVar(&cfg.AdminKey, "admin-key", "", "the `SECRET` of the admin key; if omitted, the first start makes one")
	cfg.ConsoleLink = "auto"
	flags.Var(oneOf(&cfg.ConsoleLink, "auto", "on", "off"), "console-link", "whether to print an admin's sign-in link: on, off or auto, which does on loopback without --database-url or --public-url")
	declareSecurityFlags(flags, &cfg)
	flags.Var(age(&c.platform.Executor.Retention), "retention", "delete runs this long after their end, such as 30d; never if omitted")
	flags.Var(age(&c.platform.Executor.UploadRetention), "upload-retention", "delete uploads of this age that no run holds; never if omitted")
	flags.StringVar(&c.platform.Executor.PublicURL, "public-url", "", "the `URL` at which others reach the HTTP port, for the addresses of webhooks and of the console that are shown")
	migrate := flags.Bool("migrate", true, "bring the tables up to date at the start; with --migrate=false, refuse tables that are behind")
	for _, peer := range app.Peers(&cfg) {
		flags.StringVar(peer.Addr, peer.Flag, "", "the internal `ADDRESS` of "+peer.Target+", if it runs elsewhere")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg.Config = c.platform
		cfg.SkipMigrations = !*migrate
		return app.Serve(cmd.Context(), cfg, c.logger(slog.LevelInfo), c.announce)
	}
	return cmd
}

// announce prints all at once, so that a script which has seen one line can read the rest.
func (c *cli) announce(ready app.Ready) {
	object := value.NewObject(5)
	text, scheme := "Headrace is ready.\n", "http://"
	if ready.TLS {
		scheme = "https://"
	}
	console, remark := c.consoleLine(scheme, ready)
	for _, line := range []struct{ key, before, text, after string }{
		{"http_addr", "HTTP       " + scheme, ready.HTTPAddr, ""},
		{"grpc_addr", "gRPC       ", ready.GRPCAddr, ""},
		{"internal_addr", "Internal   ", ready.InternalAddr, ""},
		{"metrics_addr", "Metrics    http://", ready.MetricsAddr, "/metrics"},
		{"pprof_addr", "Profiler   http://", ready.PprofAddr, "/debug/pprof/"},
		{"console_url", "Console    ", console, remark},
		{"admin_key", "Admin key  ", ready.AdminKey, "  (shown only now)"},
	} {
		if line.text != "" {
			object.Set(line.key, line.text)
			text += "  " + line.before + line.text + line.after + "\n"
		}
	}
	if c.json {
		c.printJSON(value.JSON(object))
	} else {
		c.printLines(text)
	}
}
