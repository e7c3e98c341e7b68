package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *cli) chatCommand() *cobra.Command {
	req := &executorv1.StartRunRequest{}
	cmd := &cobra.Command{
		Use:   "chat FILE-OR-NAME",
		Short: "Talk to a flow in one session",
		Long: `Run a flow once for each line of standard input, all in one session, so that
an agent with a memory knows what was said before.

Answers stream to standard output. On a terminal, approvals are asked there and
the conversation goes on after a run that fails; otherwise the first run that
does not succeed ends it, with that run's exit code. A line that ends with \
goes on in the next. /new starts another session, and /exit or Ctrl-D leaves.
Ctrl-C cancels the run and leaves.`,
		Example: `  headrace chat assistant.yaml
  headrace chat assistant@prod --session ada`,
	}
	cmd.Flags().StringVar(&req.SessionId, "session", "", "the `ID` of the session to go on with; a new one if omitted")
	how := declareFollowing(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) (err error) {
		if args[0] == stdinPath {
			return misuse("chat reads the conversation from standard input, so the flow cannot be -")
		}
		if req.Source, req.Flow, err = c.fileOrName(ctx, args[0]); err != nil {
			return err
		}
		req.Secrets, how.quiet = c.secrets(req.GetSource()), true
		return c.converse(ctx, api, req, *how)
	})
	return cmd
}

func (c *cli) converse(ctx context.Context, api *api, req *executorv1.StartRunRequest, how following) error {
	// A flow that cannot run is refused before anybody has typed.
	req.ValidateOnly, req.InputJson = true, `"Hello"`
	if _, err := api.runs.StartRun(ctx, req); err != nil {
		return neverRan(req.GetFlow(), err)
	}
	req.ValidateOnly = false
	for {
		if req.GetSessionId() == "" {
			req.SessionId = "chat-" + strings.ToLower(rand.Text())
			c.stderr.printf("To come back to this conversation, add --session %s\n", req.GetSessionId())
		}
		said, err := c.nextMessage(ctx)
		switch {
		case errors.Is(err, io.EOF) || said == "/exit":
			return nil
		case err != nil:
			return err
		case said == "/new":
			req.SessionId = ""
		case said != "":
			req.InputJson = string(value.JSON(said))
			run, err := c.start(ctx, api, req, nil)
			if err == nil {
				err = c.follow(ctx, api, run.GetId(), how)
			}
			if ctx.Err() != nil || c.stdout.err != nil || err != nil && !c.StdinTerminal {
				return err
			}
			c.report(ctx, err)
		}
	}
}

// nextMessage returns io.EOF only if nothing has been typed.
func (c *cli) nextMessage(ctx context.Context) (string, error) {
	var message string
	for prompt := "> "; ; prompt = "… " {
		if c.StdinTerminal {
			c.stderr.printf("%s", prompt)
		}
		line, err := interruptible(ctx, func() (string, error) { return c.lines.ReadString('\n') })
		if err != nil && c.StdinTerminal {
			c.stderr.printf("\n")
		}
		line, goesOn := strings.CutSuffix(strings.TrimRight(line, "\r\n"), `\`)
		if message += line + "\n"; goesOn && err == nil {
			continue
		}
		if strings.Contains(message, "\x00") {
			return "", misuse("standard input must be UTF-8 text")
		}
		message = strings.TrimSpace(strings.TrimPrefix(strings.ToValidUTF8(message, "\uFFFD"), "\uFEFF"))
		if errors.Is(err, io.EOF) && message != "" {
			err = nil
		}
		return message, err
	}
}
