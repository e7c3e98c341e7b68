package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/app"
)

// completionTime is how long a press of Tab may wait for names.
const completionTime = 1500 * time.Millisecond

// declareCompletions tells the shell what each argument and flag takes, by the placeholders in their help.
func (c *cli) declareCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		c.declareCompletions(sub)
	}
	if placeholders := strings.Fields(cmd.Use)[1:]; !slices.Equal(placeholders, []string{"COMMAND"}) {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			at := len(args)
			if strings.Contains(cmd.Use, "...") {
				at = min(at, len(placeholders)-1)
			}
			if at >= len(placeholders) {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			placeholder := strings.Trim(placeholders[at], "[].")
			return c.complete(cmd, placeholder, argumentNames(cmd, placeholder, at), typed)
		}
	}
	declare := func(flag *pflag.Flag) {
		// The only failure is a second registration.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			if words := flagWords(flag); words != nil {
				return startingWith(typed, words), cobra.ShellCompDirectiveNoFileComp
			}
			placeholder, _ := pflag.UnquoteUsage(flag)
			return c.complete(cmd, placeholder, flagNames(cmd, flag.Name), typed)
		})
	}
	cmd.Flags().VisitAll(declare)
	cmd.PersistentFlags().VisitAll(declare)
}

func flagWords(flag *pflag.Flag) []string {
	if choice, ok := flag.Value.(wordFlag); ok {
		return choice.words
	}
	switch flag.Name {
	case "role":
		return []string{"admin", "editor", "approver", "viewer", "caller"}
	case "kind":
		return []string{"flow", "agent", "tool", "guardrail", "knowledge_base", "glossary", "connection", "model", "trigger"}
	case "target":
		return append(app.Targets(), "all")
	}
	return nil
}

func (c *cli) complete(cmd *cobra.Command, placeholder string, list namer, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if list != nil {
		names = startingWith(typed, c.liveNames(cmd, list))
	}
	switch {
	case placeholder == "DIR" || placeholder == "FOLDER":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case strings.Contains(placeholder, "FILE") || strings.Contains(placeholder, "PATH"):
		return names, cobra.ShellCompDirectiveDefault // Shells offer files where no name fits.
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// liveNames returns none, without a word, if they cannot be had at once or without creating a data folder.
func (c *cli) liveNames(cmd *cobra.Command, list namer) (names []string) {
	if c.settle(cmd.Flags()) != nil || c.embedded() && !app.HasData(c.platform) {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
	defer cancel()
	cmd.SetContext(ctx)
	c.logLevel, c.stderr.to = "error", io.Discard
	_ = c.calling(func(ctx context.Context, api *api, _ []string) error {
		names = list(ctx, api)
		return nil
	})(cmd, nil)
	return names
}

func startingWith(typed string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, typed) })
}
