package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (c *cli) modelsUsage() *cobra.Command {
	req := &modelv1.GetUsageRequest{}
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Sum the calls, tokens and cost of models",
		Example: "  headrace models usage --by key,flow --since 2027-01-01",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			report, err := api.spending.GetUsage(ctx, req)
			if err != nil {
				return err
			}
			return c.show(report, func() {
				header := strings.ToUpper(strings.Join(req.GetGroupBy(), " ")) + " CALLS FAILED UNPRICED INPUT OUTPUT COST"
				table(c.stdout, strings.TrimSpace(header), report.GetRows(), func(row *modelv1.UsageRow) (cells []string) {
					groups := map[string]string{"day": row.GetDay(), "key": row.GetKey(), "flow": row.GetFlow(), "model": row.GetModel()}
					for _, by := range req.GetGroupBy() {
						cells = append(cells, cmp.Or(groups[by], "-"))
					}
					for _, n := range []int64{row.GetCalls(), row.GetFailedCalls(), row.GetUnpricedCalls(), row.GetInputTokens(), row.GetOutputTokens()} {
						cells = append(cells, strconv.FormatInt(n, 10))
					}
					return append(cells, money(row.GetCost()))
				})
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&req.GroupBy, "by", []string{"model"}, "the `GROUPS`: day, key, flow or model, with commas between")
	flags.StringVar(&req.Since, "since", "", "the first `DAY`, in UTC; the first of this month if omitted")
	flags.StringVar(&req.Until, "until", "", "the last `DAY`; today if omitted")
	flags.StringVar(&req.Key, "key-name", "", "only the calls of the key with this `NAME`")
	flags.StringVar(&req.Flow, "flow", "", "only the calls of this `FLOW`")
	return cmd
}

func money(dollars float64) string { return fmt.Sprintf("$%.6f", dollars) }

func (c *cli) budgetsCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the budgets, with what each has spent",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			list, err := api.spending.ListBudgets(ctx, &modelv1.ListBudgetsRequest{})
			if err != nil {
				return err
			}
			return c.show(list, func() { c.printBudgets(list.GetBudgets()...) })
		}),
	}
	remove := &cobra.Command{
		Use:   "delete [KEY-NAME]",
		Short: "Remove the budget of the workspace, or of a key",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			deleted, err := api.spending.DeleteBudget(ctx, &modelv1.DeleteBudgetRequest{Key: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return c.show(deleted, func() { c.stdout.printf("budget deleted\n") })
		}),
	}
	return group("budgets", "Limit what is spent on models", c.budgetsSet(), list, remove)
}

func (c *cli) budgetsSet() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set DOLLARS [KEY-NAME]",
		Short:   "Set the budget of the workspace, or of a key",
		Example: "  headrace budgets set 500\n  headrace budgets set 2.50 ci --period day",
	}
	period := cmd.Flags().String("period", "", "the `PERIOD`: day, week, month or total; if omitted, unchanged, or month for a new budget")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		limit, err := strconv.ParseFloat(strings.TrimPrefix(args[0], "$"), 64)
		if err != nil {
			return misuse("DOLLARS must be a number such as 2.50, not %q", args[0])
		}
		budget, err := api.spending.SetBudget(ctx, &modelv1.SetBudgetRequest{Limit: &limit, Period: *period, Key: strings.Join(args[1:], "")})
		if err != nil {
			return err
		}
		c.warnOfUnknownKey(ctx, api, budget.GetKey())
		return c.show(budget, func() { c.printBudgets(budget) })
	})
	return cmd
}

// warnOfUnknownKey catches a typo, which would leave the key that was meant without a limit. A budget may still precede its key.
func (c *cli) warnOfUnknownKey(ctx context.Context, api *api, name string) {
	if name == "" {
		return
	}
	keys, err := allKeys(ctx, api)
	if err == nil && !slices.ContainsFunc(keys, func(key *registryv1.Key) bool { return key.GetName() == name }) {
		c.stderr.printf("There is no key %q yet. The budget applies once there is one.\n", name)
	}
}

func (c *cli) printBudgets(budgets ...*modelv1.Budget) {
	table(c.stdout, "KEY PERIOD LIMIT SPENT RESETS", budgets, func(b *modelv1.Budget) []string {
		return []string{cmp.Or(b.GetKey(), "(workspace)"), b.GetPeriod(), money(b.GetLimit()), money(b.GetSpent()), localTime(b.GetResetTime())}
	})
}
