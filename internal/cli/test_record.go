package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flowtest"
)

func (c *cli) testRecord() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record RUN [FLOW-FILE]",
		Args:  argumentsOfUse,
		Short: "Turn a real run into a test that replays offline",
		Long: `Turn a run into a test that replays its calls offline, without secrets.

The test is added to the test file beside FLOW-FILE, and run once. If omitted,
that is the flow's name with .yaml, in the current folder. When a request, the
path or the output changes, the test shows a diff; 'test --update' accepts it.`,
		Example: `  headrace test record "$RUN" flows/support.yaml --name "refunds a broken order"`,
	}
	name := cmd.Flags().String("name", "", "the test's `NAME`, which replaces a recorded test of that name; \"run ID\" if omitted")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		recording, err := api.runs.RecordRun(ctx, &executorv1.RecordRunRequest{Id: args[0]})
		if err != nil {
			return err
		}
		flowFile := recording.GetFlow() + ".yaml"
		if len(args) > 1 {
			flowFile = args[1]
		}
		if info, err := os.Stat(flowFile); err != nil || info.IsDir() {
			return misuse("there is no file %s; name the flow's file after RUN ('headrace flows get %s' prints a published one)", flowFile, shellWord(recording.GetFlow()))
		}
		title := cmp.Or(strings.TrimSpace(*name), "run "+args[0])
		path, err := c.addTest(ctx, flowFile, title, recording.GetTest())
		if err != nil {
			return misuse("%s: %v", path, err)
		}
		return c.tryRecorded(ctx, path, title)
	})
	return cmd
}

func (c *cli) addTest(ctx context.Context, flowFile, name, test string) (path string, err error) {
	path, text := strings.TrimSuffix(flowFile, filepath.Ext(flowFile))+".test.yaml", "tests:\n"
	if found, _ := flowtest.Find([]string{flowFile}); len(found) > 0 {
		path = found[0]
		if text, err = c.readText(ctx, path, flowtest.MostBytes, "a test file"); err != nil {
			return path, err
		}
	}
	if text, err = flowtest.Add(cmp.Or(strings.TrimSpace(text), "tests:")+"\n", name, test); err != nil {
		return path, err
	}
	return path, os.WriteFile(path, []byte(text), projectFile)
}

// tryRecorded runs a new test, since the file may have changed since the run, or lack what the registry had.
func (c *cli) tryRecorded(ctx context.Context, path, name string) error {
	if err := c.disconnect(); err != nil {
		return err
	}
	c.disconnect = func() error { return nil }
	t := &tester{cli: c, filter: regexp.MustCompile("^" + regexp.QuoteMeta(name) + "$")}
	if err := t.runFile(ctx, path); err != nil {
		return err
	}
	passed := t.results.Passed == 1
	switch {
	case c.json:
		encoded, _ := json.Marshal(map[string]any{"file": path, "name": name, "passed": passed}) //nolint:errchkjson // Text and a bool.
		c.printJSON(encoded)
	case passed:
		c.stdout.printf("Recorded %q in %s, and it passes. It holds the run's data, so read it before you commit it.\n", name, path)
	default:
		c.stdout.printf("Recorded %q in %s, but it does not pass with the flow's file as it stands.\n", name, path)
	}
	if !passed {
		return exit(exitFailed)
	}
	return nil
}
