package cli

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/flowtest"
)

// tester is the state of headrace test.
type tester struct {
	*cli
	live, update, verbose bool
	filter                *regexp.Regexp
	// throwaway starts with the first valid file.
	throwaway *app.Throwaway
	results   flowtest.Report
	// mayAccept says that a recorded test has failed in a way that --update could accept.
	mayAccept bool
}

func (c *cli) testCommand() *cobra.Command {
	t := &tester{cli: c, results: flowtest.Report{Tests: []flowtest.Result{}}}
	cmd := &cobra.Command{
		Use:   "test [PATH]...",
		Short: "Run the tests of flows, with stand-ins for the outside",
		Long: `Run the tests in NAME.test.yaml files: those given, those of the flow files
given, and all in the folders given or the current one.

Tests run in a throwaway platform, never on --server or your data folder.
Nothing reaches the outside without --live. The exit code is 1 if a test fails,
and 2 if a file is invalid or there is no test.`,
		Example: `  headrace test
  headrace test flows/support.yaml --run refund
  headrace test --junit report.xml`,
	}
	pattern := cmd.Flags().String("run", "", "only the tests whose names match this `REGEX`, in any letter case")
	junit := cmd.Flags().String("junit", "", "write JUnit XML to this `FILE` too")
	cmd.Flags().BoolVar(&t.live, "live", false, "make the calls that have no stand-in")
	cmd.Flags().BoolVar(&t.update, "update", false, "accept what has changed in recorded tests, and rewrite their files")
	cmd.Flags().BoolVar(&t.verbose, "verbose", false, "list the tests that pass too")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if t.filter, err = regexp.Compile("(?i)" + *pattern); err != nil {
			return misuse("--run: %s", strings.Replace(err.Error(), "(?i)", "", 1))
		}
		if len(args) == 0 {
			args = []string{"."}
		}
		return t.runAll(cmd.Context(), args, *junit)
	}
	cmd.AddCommand(c.testRecord())
	return cmd
}

func (t *tester) runAll(ctx context.Context, paths []string, junit string) error {
	began := time.Now()
	files, err := flowtest.Find(paths)
	if err != nil {
		return misuse("%v", err)
	} else if len(files) == 0 {
		return misuse("there is no test in %s; tests are in NAME.test.yaml, beside the flow NAME.yaml ('headrace init' writes an example)", strings.Join(paths, ", "))
	}
	for _, path := range files {
		if err := t.runFile(ctx, path); err != nil {
			return err
		}
	}
	r := &t.results
	if len(r.Tests)+len(r.Errors) == 0 {
		return misuse("no test's name matches --run")
	}
	if junit != "" {
		if err := writeJUnit(r, junit); err != nil {
			return misuse("--junit: %v", err)
		}
	}
	if t.json {
		encoded, _ := json.Marshal(r) //nolint:errchkjson // Its only floats are durations.
		t.printJSON(encoded)
	} else {
		t.printSummary(time.Since(began))
	}
	switch {
	case len(r.Errors) > 0:
		return exit(exitInvalid)
	case r.Failed > 0:
		return exit(exitFailed)
	}
	return nil
}

func writeJUnit(report *flowtest.Report, path string) error {
	encoded, err := report.JUnit()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), projectFolder)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, projectFile)
}

func (t *tester) start(ctx context.Context) (err error) {
	if t.throwaway == nil {
		if t.throwaway, err = app.EmbedThrowaway(ctx, t.platform, t.live, t.logger(slog.LevelWarn)); err == nil {
			t.disconnect = t.throwaway.Close
		}
	}
	return err
}

func (t *tester) printSummary(took time.Duration) {
	if t.mayAccept {
		t.stdout.printf("To accept the changes in recorded tests, run this again with --update.\n")
	}
	invalid := ""
	if len(t.results.Errors) > 0 {
		invalid = ", and the tests of invalid files did not run"
	}
	t.stdout.printf("%d passed, %d failed%s (%s)\n", t.results.Passed, t.results.Failed, invalid, shortDuration(took))
}

func (t *tester) printResult(result flowtest.Result) {
	switch {
	case t.json:
	case !result.Passed:
		t.stdout.printf("FAIL  %s: %s\n%s\n", result.File, result.Name, indented(result.Problems))
	case t.verbose:
		t.stdout.printf("ok    %s: %s\n", result.File, result.Name)
	}
}

func indented(problems []flowtest.Problem) string {
	return strings.Join(each(problems, func(p flowtest.Problem) string {
		return "  " + strings.ReplaceAll(tame(p.String()), "\n", "\n    ") + "\n"
	}), "")
}
