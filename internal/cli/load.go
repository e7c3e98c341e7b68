package cli

import (
	"math"
	"time"

	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/fault"
)

// longestRefusal is how long a command goes on trying a call that the server turns away.
const longestRefusal = time.Minute

func declareLoadFlags(flags *pflag.FlagSet, p *app.Config) {
	l := &p.Load
	flags.Var(size(&p.Executor.InputBytes, math.MaxInt/16), "max-input-bytes", "the size of the inputs of all runs that an executor drives at once")
	flags.Var(count(&l.Calls), "max-calls", "how many calls a process serves at once, beside --max-watchers")
	flags.Var(count(&l.Watchers), "max-watchers", "how many streams and calls that wait for a run a process holds open")
	flags.Var(size(&l.BytesInFlight, math.MaxInt/16), "max-bytes-in-flight", "the size of all requests that a process serves at once")
	flags.BoolVar(&l.NoPacing, "no-pacing", false, "let a busy workspace take all of the CPU, even while others have work")
	flags.Var(limit(&l.Workspace.RequestsPerSecond), "workspace-requests-per-second", "the calls a second of a workspace without a limit of its own; 0 for any number")
	flags.Var(limit(&l.Workspace.RunningRuns), "workspace-max-running-runs", "the running runs of a workspace without a limit of its own; 0 for any number")
	flags.Var(limit(&l.Workspace.QueuedRuns), "workspace-max-queued-runs", "the queued runs of a workspace without a limit of its own; 0 for any number")
}

// limit is a flag for a number from 0.
func limit(into *int) pflag.Value {
	var given *int32
	parse := optionalCount(&given)
	return checkedFlag{"N", count(into).String, func(text string) error {
		err := parse.Set(text)
		if err == nil {
			*into = int(*given)
		}
		return err
	}}
}

// patience is the rpc.Patience of a command. It says why the command stands still, unless that is for a moment only.
func (c *cli) patience(refusal *fault.Error, waited time.Duration) bool {
	if waited == 0 && refusal.RetryAfter >= time.Second && !c.json {
		c.stderr.printf("Waiting for up to %s: %s\n", longestRefusal, refusal.Message)
	}
	return waited < longestRefusal
}
