package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

const helpWidth = 100

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " COMMAND",
		Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			var names []string
			for _, known := range commands {
				names = append(names, known.Name())
			}
			return fmt.Errorf("no command %s%s", fault.Quote(args[0]), suggest.HintOrList(args[0], names))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range commands {
		if sub.Args == nil {
			sub.Args = argumentsOfUse
		}
		cmd.AddCommand(sub)
	}
	return cmd
}

// argumentsOfUse checks a command's arguments against its Use line, in which [NAME] is optional and NAME... repeats.
func argumentsOfUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing: %s", strings.TrimSuffix(names[len(args)], "..."), synopsis(cmd))
	}
	if len(args) > len(names) && !strings.HasSuffix(cmd.Use, "...") {
		return fmt.Errorf("one argument too many, %s: %s", fault.Quote(args[len(names)]), synopsis(cmd))
	}
	return nil
}

func synopsis(cmd *cobra.Command) string {
	return cmd.CommandPath() + strings.TrimPrefix(cmd.Use, cmd.Name())
}

// usage prints the part of a command's help that follows its description.
func usage(cmd *cobra.Command) error {
	var help strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&help, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	var commands strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-12s%s\n", sub.Name(), sub.Short)
		}
	}
	global, platform := sharedFlags(cmd.Root())
	section("Usage", "  "+synopsis(cmd))
	section("Examples", cmd.Example)
	section("Commands", commands.String())
	section("Flags", ownFlags(cmd).FlagUsagesWrapped(helpWidth))
	section("Global flags", global.FlagUsagesWrapped(helpWidth))
	if cmd.Name() == "serve" {
		section("Platform flags", platform.FlagUsagesWrapped(helpWidth))
	} else {
		help.WriteString("\nWithout --server, the platform flags of 'headrace serve --help' apply too.\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), help.String()[1:])
	return err
}

func ownFlags(cmd *cobra.Command) *pflag.FlagSet {
	return selectFlags(cmd.LocalNonPersistentFlags(), func(flag *pflag.Flag) bool { return !cobrasOwn(flag) })
}

func sharedFlags(root *cobra.Command) (global, platform *pflag.FlagSet) {
	ofPlatform := func(flag *pflag.Flag) bool { return flag.Annotations[platformFlag] != nil }
	return selectFlags(root.PersistentFlags(), func(flag *pflag.Flag) bool { return !ofPlatform(flag) }),
		selectFlags(root.PersistentFlags(), ofPlatform)
}

func selectFlags(from *pflag.FlagSet, keep func(*pflag.Flag) bool) *pflag.FlagSet {
	selected := pflag.NewFlagSet("", pflag.ContinueOnError)
	from.VisitAll(func(flag *pflag.Flag) {
		if keep(flag) {
			selected.AddFlag(flag)
		}
	})
	return selected
}

// cobrasOwn reports whether flag is --help or --version, which are not settings.
func cobrasOwn(flag *pflag.Flag) bool {
	return flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil
}
