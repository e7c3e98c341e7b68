package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// asker puts approvals to the person at the terminal.
type asker struct {
	approvals executorv1.ApprovalServiceClient
	in        *bufio.Reader
	out       *output
	// later holds the approvals that were put off.
	later map[string]bool
	// done is set when nothing more can be asked: the input has ended, or the key may not decide.
	done bool
}

func (c *cli) newAsker(api *api) *asker {
	return &asker{approvals: api.approvals, in: c.lines, out: c.stderr, later: map[string]bool{}}
}

// ask reports whether the approval is now decided, here or elsewhere.
func (a *asker) ask(ctx context.Context, approval *executorv1.Approval) (bool, error) {
	if a.done || a.later[approval.GetId()] {
		return false, nil
	}
	a.out.printf("\n%s\n", question(approval))
	for {
		decided, err := a.decide(ctx, approval)
		if errors.Is(err, io.EOF) {
			a.done = true
			return false, nil
		}
		if err == nil || ctx.Err() != nil {
			return decided, err
		}
		switch code := status.Code(err); {
		case fault.Reason(fault.Relay(err)) == "ALREADY_DECIDED":
			decided = true
		case code == codes.PermissionDenied:
			a.done = true
		case code != codes.InvalidArgument && code != codes.Unavailable:
			return false, err
		}
		a.out.printf("%s\n", status.Convert(err).Message())
		if decided || a.done {
			return decided, nil
		}
	}
}

func (a *asker) decide(ctx context.Context, approval *executorv1.Approval) (bool, error) {
	req := &executorv1.DecideRequest{Id: approval.GetId()}
	send := a.approvals.Reject
	choice, err := a.choose(ctx)
	switch {
	case err != nil:
		return false, err
	case choice == "later":
		a.later[approval.GetId()] = true
		return false, nil
	case choice == "yes":
		send = a.approvals.Approve
		if req.DataJson, err = a.fill(ctx, approval.GetFormJson()); err != nil {
			return false, err
		}
	}
	if req.Note, err = a.line(ctx, "Note (optional): "); err != nil {
		return false, err
	}
	_, err = send(ctx, req)
	return err == nil, err
}

// choose has no default, so that a stray Enter decides nothing.
func (a *asker) choose(ctx context.Context) (string, error) {
	for {
		typed, err := a.line(ctx, "Approve? [y]es, [n]o or [l]ater: ")
		if err != nil {
			return "", err
		}
		for _, choice := range []string{"yes", "no", "later"} {
			if strings.EqualFold(typed, choice) || strings.EqualFold(typed, choice[:1]) {
				return choice, nil
			}
		}
	}
}

func (a *asker) line(ctx context.Context, prompt string) (string, error) {
	a.out.printf("%s", prompt)
	typed, err := interruptible(ctx, func() (string, error) { return a.in.ReadString('\n') })
	if err != nil {
		a.out.printf("\n")
	}
	return strings.TrimSpace(strings.ToValidUTF8(typed, "\uFFFD")), err
}
