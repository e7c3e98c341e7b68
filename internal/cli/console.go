package cli

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Print a link that signs one browser in to the console",
		Long: `Print a link that signs one browser in to the console, with your own name and
role. It works once, within ten minutes.

Without --server, it is an admin's link to the 'headrace serve' that runs on the
same data folder.`,
		Example: `  headrace console
  headrace console --server headrace.example.com:9090 --public-url https://headrace.example.com`,
	}
	public := cmd.Flags().String("public-url", "", "the `URL` at which a browser reaches the HTTP port; port 8080 of the server's host if omitted")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		base := cmp.Or(*public, c.usualConsole())
		if parsed, err := url.Parse(base); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || strings.ContainsAny(base, "?#") {
			return misuse("--public-url takes an address such as https://headrace.example.com")
		}
		made, err := api.keys.CreateSignInCode(ctx, &registryv1.CreateSignInCodeRequest{})
		if err != nil {
			return err
		}
		if link := signInLink(base, made.GetCode()); c.json {
			c.printJSON(value.JSON(value.NewObject(2).Set("console_url", link).Set("expire_time", made.GetExpireTime().AsTime().Format(time.RFC3339))))
		} else {
			c.printLines(link + "\n")
		}
		return nil
	})
	return cmd
}

// usualConsole is the console's address on a server whose HTTP port is the default one.
func (c *cli) usualConsole() string {
	host, port, _ := net.SplitHostPort(app.DefaultServerConfig().HTTPAddr)
	named, _, _ := net.SplitHostPort(c.server)
	scheme := "http://"
	if !c.embedded() && c.speaksTLS() {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(cmp.Or(named, host), port)
}

// signInLink has the code in the fragment, which browsers send to no server and so to no log.
func signInLink(base, code string) string {
	return strings.TrimRight(base, "/") + "/sign-in#code=" + code
}

// consoleLine is what a server says of its console once it is ready; nothing if it has none.
func (c *cli) consoleLine(scheme string, ready app.Ready) (address, remark string) {
	if !ready.Console {
		return "", ""
	}
	addr := ready.HTTPAddr
	if host, port, _ := net.SplitHostPort(addr); net.ParseIP(host).IsUnspecified() {
		addr = net.JoinHostPort("localhost", port)
	}
	base := cmp.Or(c.platform.Executor.PublicURL, scheme+addr)
	if ready.SignInCode == "" {
		return base, "  ('headrace console' prints a sign-in link)"
	}
	return signInLink(base, ready.SignInCode), "  (works once, for ten minutes)"
}
