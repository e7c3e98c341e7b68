package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

func (c *cli) guardrailsCommand() *cobra.Command {
	return group("guardrails", "Apply guardrail policies", c.guardrailsCheck())
}

func (c *cli) guardrailsCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check POLICY TEXT",
		Short: "Print a text with a policy's masks applied, or exit with 3 if the policy blocks it",
		Example: `  headrace guardrails check pii "Write to ana@example.org"
  headrace guardrails check secrets - < deploy.log`,
	}
	req := &guardrailv1.CheckRequest{ApplyTo: "input"}
	flags := cmd.Flags()
	asValue := flags.Bool("value", false, "read TEXT as JSON, and check each string in it")
	files := flags.StringArray("attach", nil, "check the image or document at this `PATH` too; may be repeated")
	flags.Var(oneOf(&req.ApplyTo, "input", "output"), "apply-to", "input or output")
	flags.StringVar(&req.Context, "context", "", "the `TEXT` that an answer should rest on")
	flags.StringVar(&req.Query, "query", "", "the `QUESTION` that it answers")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) (err error) {
		req.Name = args[0]
		if req.Text, err = c.readValue(ctx, args[1]); err != nil {
			return err
		}
		if *asValue {
			if req.ValueJson, req.Text = req.Text, ""; !json.Valid([]byte(req.ValueJson)) {
				return misuse("--value: the text is not JSON")
			}
		}
		for _, path := range *files {
			file, err := c.attachment(path)
			if err != nil {
				return misuse("%s: %v", displayName(path), err)
			}
			req.Attachments = append(req.Attachments, file)
		}
		verdict, err := api.guardrails.Check(ctx, req)
		if err != nil {
			return err
		}
		if err := c.show(verdict, func() { c.printVerdict(verdict) }); err != nil || !verdict.GetBlocked() {
			return err
		}
		return exit(exitStopped)
	})
	return cmd
}

func (c *cli) attachment(path string) (*modelv1.Attachment, error) {
	content, err := c.open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	limit := c.platform.Limits.RequestBytes
	data, err := io.ReadAll(io.LimitReader(content, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("is larger than %d bytes (--max-request-bytes)", limit)
	}
	return &modelv1.Attachment{Name: filepath.Base(displayName(path)), Data: data}, err
}

// printVerdict keeps standard output for the text, so that the command can filter a pipe.
func (c *cli) printVerdict(verdict *guardrailv1.CheckResponse) {
	for _, f := range verdict.GetFindings() {
		where := ""
		if f.Attachment != nil {
			where = fmt.Sprintf(" in attachment %d", f.GetAttachment()+1)
		} else if f.GetPath() != "" {
			where = " in " + f.GetPath()
		}
		if f.Start != nil {
			where += fmt.Sprintf(" at %d-%d", f.GetStart(), f.GetEnd())
		}
		c.stderr.printf("%s: %s%s\n", f.GetAction(), f.GetType(), where)
	}
	if verdict.GetBlocked() {
		c.stderr.printf("Blocked by the %s check: %s.\n", verdict.GetCheck(), verdict.GetReason())
		return
	}
	c.stdout.printf("%s%s\n", verdict.GetText(), verdict.GetValueJson())
}
