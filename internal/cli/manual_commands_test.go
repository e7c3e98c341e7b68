package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/testenv/manual"
)

const shellOperators = "|;&<>(){}"

var (
	shellToken = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'` + shellOperators + `])+|[` + shellOperators + `]`)
	assignment = regexp.MustCompile(`^\w+=`)
	codeSpan   = regexp.MustCompile("`([^`\n]+)`")
	// foreignFlags belong to other programs.
	foreignFlags = []string{"--enable-auto-tool-choice", "--jinja"}
)

// invocations returns the arguments of each headrace command in a line of shell.
func invocations(line string) (found [][]string) {
	var words []string
	for _, word := range append(shellToken.FindAllString(strings.Replace(line, "go run ./cmd/", "", 1), -1), ";") {
		switch {
		case word[0] == '#' || strings.Contains(shellOperators, word):
			if len(words) > 0 && words[0] == "headrace" {
				found = append(found, words[1:])
			}
			if words = nil; word[0] == '#' {
				return found
			}
		case word != "..." && (words != nil || !assignment.MatchString(word)):
			words = append(words, strings.Trim(word, `"'`))
		}
	}
	return found
}

func commandTree() *cobra.Command {
	root := newCLI(Process{}).root()
	root.InitDefaultCompletionCmd()
	return root
}

// parses checks a command line without running it. One that is only mentioned may lack arguments and the values of flags.
func parses(args []string, mentioned bool) error {
	cmd, rest, err := commandTree().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if !mentioned || cmd.HasSubCommands() {
		if err := cmd.ParseFlags(rest); err != nil {
			return err
		}
		return cmd.ValidateArgs(cmd.Flags().Args())
	}
	for _, word := range rest {
		if name, ok := strings.CutPrefix(word, "--"); ok && cmd.Flag(strings.Split(name, "=")[0]) == nil {
			return fmt.Errorf("no flag %s", word)
		}
	}
	return nil
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, wrong := range []string{"headrace flows nope", "A=b headrace run f --nope | cat", "x=$(headrace keys create)", "headrace serve --lease soon"} {
		if found := invocations(wrong); len(found) != 1 || parses(found[0], false) == nil {
			t.Errorf("%s would pass", wrong)
		}
	}
	check := func(place, line string, mentioned bool) {
		for _, args := range invocations(line) {
			if err := parses(args, mentioned); err != nil {
				t.Errorf("%s: %s: %v", place, line, err)
			}
		}
	}
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			for _, command := range block.Commands() {
				check(block.Place, command.Line, false)
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(page.Prose, -1) {
			check(page.Path, span[1], true)
		}
	}
}

func TestTheManualsFlagsExist(t *testing.T) {
	known, root := append([]string{"--help"}, foreignFlags...), commandTree()
	for _, cmd := range append(leaves(root), root) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	}
	for _, page := range manual.Pages(t) {
		for _, match := range regexp.MustCompile("`(--[a-z][a-z0-9-]*)").FindAllStringSubmatch(page.Prose, -1) {
			name := match[1] // One that ends in a hyphen stands for a family.
			if !slices.ContainsFunc(known, func(k string) bool { return k == name || strings.HasSuffix(name, "-") && strings.HasPrefix(k, name) }) {
				t.Errorf("%s: no command has the flag %s", page.Path, name)
			}
		}
	}
}
