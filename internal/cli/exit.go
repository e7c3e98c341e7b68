package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

const (
	exitFailed      = 1
	exitInvalid     = 2
	exitStopped     = 3
	exitWaiting     = 4
	exitInterrupted = 130
	exitBrokenPipe  = 141
)

// exit ends a command that has said all that there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// misuse is a fault in the arguments or in the files that they name.
func misuse(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// report explains err on standard error and returns the exit code for it.
func (c *cli) report(ctx context.Context, err error) int {
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(c.stdout.err, syscall.EPIPE):
		return exitBrokenPipe
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || status.Code(err) == codes.Canceled):
		return exitInterrupted
	}
	refusal := status.Convert(err)
	var faults []*flowv1.Fault
	for _, detail := range refusal.Details() {
		if found, ok := detail.(*flowv1.Fault); ok {
			faults = append(faults, found)
		}
	}
	if len(faults) > 0 {
		c.printFaults(faults)
	} else {
		c.stderr.printf("headrace: %s\n", c.explain(refusal))
	}
	if refusal.Code() == codes.InvalidArgument {
		return exitInvalid
	}
	return exitFailed
}

// explain adds the fix to the failures that come from gRPC itself, which carry no details.
func (c *cli) explain(refusal *status.Status) string {
	switch {
	case c.server == "" || len(refusal.Details()) > 0:
	case refusal.Code() == codes.Unavailable:
		if mismatch := c.tlsMismatch(); mismatch != "" {
			return mismatch
		}
		return fmt.Sprintf("no answer from %s; is it the --grpc-addr of a running server? (%s)", c.server, refusal.Message())
	case refusal.Code() == codes.Unimplemented:
		return fmt.Sprintf("%s does not serve this call; use the --grpc-addr of a server with the target gateway or all (%s)", c.server, refusal.Message())
	}
	return refusal.Message()
}

func (c *cli) printFaults(faults []*flowv1.Fault) {
	for _, f := range faults {
		place := []string{f.GetFilename()}
		if f.GetLine() > 0 {
			place = append(place, fmt.Sprint(f.GetLine()), fmt.Sprint(f.GetColumn()))
		}
		c.stderr.printf("%s: %s\n", strings.Join(place, ":"), f.GetMessage())
	}
}
