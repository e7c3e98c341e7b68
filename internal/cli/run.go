package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) runCommand() *cobra.Command {
	var files []string
	req := &executorv1.StartRunRequest{}
	cmd := &cobra.Command{
		Use:   "run FILE-OR-NAME [INPUT]",
		Short: "Run a flow file or a published flow",
		Long: `Run the first flow of a file, or a published flow: NAME, NAME@3 or NAME@ALIAS.

INPUT is text. Either argument may be - for standard input. The answer streams
to standard output; replies and progress go to standard error. On a terminal,
approvals are asked there. Ctrl-C cancels the run.`,
		Example: `  headrace run triage.yaml "I want a refund"
  headrace run triage@prod --input-json '{"order": 42}' --json
  headrace run summarize.yaml - < report.txt`,
	}
	cmd.Flags().StringVar(&req.InputJson, "input-json", "", "the input as a `JSON` value, or - to read that from standard input")
	cmd.Flags().StringArrayVar(&files, "file", nil, "upload the file at `PATH` and attach it to the run; may be repeated")
	cmd.Flags().StringVar(&req.SessionId, "session", "", "the `ID` of a session, whose runs share variables and memory")
	callback := cmd.Flags().String("callback", "", "tell a published webhook connection when the run ends or needs approval: its `NAME`, or NAME/PATH")
	following := declareFollowing(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) (err error) {
		if req.Source, req.Flow, err = c.fileOrName(ctx, args[0]); err != nil {
			return err
		}
		req.Secrets, req.Callback = c.secrets(req.GetSource()), callbackOf(*callback)
		if req.InputJson, err = c.input(ctx, args[1:], req.GetInputJson()); err != nil {
			return err
		}
		run, err := c.start(ctx, api, req, files)
		if err != nil {
			return neverRan(req.GetFlow(), err)
		}
		return c.follow(ctx, api, run.GetId(), *following)
	})
	return cmd
}

// input returns the run's input as JSON, or "" if it has none.
func (c *cli) input(ctx context.Context, text []string, asJSON string) (string, error) {
	if len(text) == 0 {
		return c.readValue(ctx, asJSON)
	}
	if asJSON != "" {
		return "", misuse("give INPUT or --input-json, not both")
	}
	given, err := c.readValue(ctx, text[0])
	return string(value.JSON(given)), err
}

func (c *cli) start(ctx context.Context, api *api, req *executorv1.StartRunRequest, paths []string) (*executorv1.Run, error) {
	if len(paths) > 0 {
		// A run that would be refused must leave no files behind.
		req.ValidateOnly = true
		if _, err := api.runs.StartRun(ctx, req); err != nil {
			return nil, err
		}
		req.ValidateOnly = false
		files, err := c.uploadAll(ctx, api, paths)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			req.Files = append(req.Files, file.GetId())
		}
	}
	// Ctrl-C waits for the answer, since only a run whose id is known can be cancelled.
	return api.runs.StartRun(context.WithoutCancel(ctx), req)
}

// neverRan makes a refusal of the flow exit as an invalid file does, so that it is not taken for a failed run.
func neverRan(name string, err error) error {
	refusal := status.Convert(err).Proto()
	if code := status.Code(err); code != codes.NotFound && code != codes.FailedPrecondition {
		return err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		refusal.Message += "; " + name + " is a folder, not a file"
	}
	refusal.Code = int32(codes.InvalidArgument)
	return status.ErrorProto(refusal)
}
