package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) certsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "certs DIR",
		Short: "Write a CA, and a certificate for each service",
		Long: `Write ca.crt and ca.key, and TARGET.crt and TARGET.key for each service.

If the folder has a CA already, it stays and the pairs are renewed. Give each
process ca.crt and its own pair only. No process needs ca.key.`,
		Example: `  headrace certs certs
  headrace certs certs --together gateway,executor --hosts localhost,127.0.0.1`,
	}
	days := 365
	cmd.Flags().Var(count(&days), "days", "how many days the pairs last")
	together := cmd.Flags().StringSlice("together", nil, "also write one pair, such as gateway+executor.crt, for a process that runs these `SERVICES`")
	hosts := cmd.Flags().StringSlice("hosts", nil, "also write public.crt and public.key, for --tls-cert, with these DNS `NAMES` and IP addresses")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		pairs, err := pairsToIssue(*together, *hosts)
		if err != nil {
			return err
		}
		if days > longestDays {
			return misuse("--days must be at most %d", longestDays)
		}
		authority, err := pki.OpenAuthority(args[0])
		if err != nil {
			return err
		}
		written := value.NewObject(len(pairs)+1).Set("ca", authority.Files.Cert)
		text := authority.Files.Cert + "\n"
		for _, pair := range pairs {
			files, err := authority.Issue(pair.name, time.Duration(days)*24*time.Hour, pair.hosts...)
			if err != nil {
				return err
			}
			written.Set(pair.name, files.Cert)
			text += files.Cert + "\n"
		}
		if c.json {
			c.printJSON(value.JSON(written))
		} else {
			c.printLines(text)
		}
		return nil
	}
	return cmd
}

// longestDays is within the life of a new CA.
const longestDays = 3600

type pair struct {
	name  string
	hosts []string
}

func pairsToIssue(together, hosts []string) (pairs []pair, _ error) {
	for _, target := range app.Targets() {
		pairs = append(pairs, pair{target, []string{pki.DNSName(target)}})
	}
	var names []string
	for i := range together {
		together[i] = strings.TrimSpace(together[i])
		if !slices.Contains(app.Targets(), together[i]) {
			return nil, misuse("--together: no service %s%s", fault.Quote(together[i]), suggest.HintOrList(together[i], app.Targets()))
		}
		names = append(names, pki.DNSName(together[i]))
	}
	if len(names) > 1 {
		pairs = append(pairs, pair{strings.Join(together, "+"), names})
	}
	for i := range hosts {
		if hosts[i] = strings.TrimSpace(hosts[i]); !pki.PublicHost(hosts[i]) {
			return nil, misuse("--hosts: %s must be an IP address or a DNS name outside headrace.internal, without a scheme or port", fault.Quote(hosts[i]))
		}
	}
	if len(hosts) > 0 {
		pairs = append(pairs, pair{"public", hosts})
	}
	return pairs, nil
}
