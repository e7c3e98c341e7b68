package policy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/bedrock"
	"github.com/headrace-dev/headrace/services/guardrail/internal/judge"
	"github.com/headrace-dev/headrace/services/guardrail/internal/presidio"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

// Outside opens the services that rules name.
type Outside interface {
	// Analyzer opens the connection of that name.
	Analyzer(ctx context.Context, connection string) (presidio.Analyzer, error)
	// Bedrock opens the rule's guardrail.
	Bedrock(ctx context.Context, check *flowv1.BedrockCheck) (bedrock.Guardrail, error)
}

// Named is a policy under the name that it was asked for by.
type Named struct {
	Name string
	*Policy
}

// Job is one application of some policies to a subject, which it masks.
type Job struct {
	Policies []Named
	Subject  *subject.Subject
	// Output says that the subject is an answer.
	Output  bool
	Panel   *judge.Panel
	Outside Outside
}

// rule is a step of a named policy.
type rule struct {
	step
	policy string
}

type run struct {
	Job
	// rule is the one being applied.
	rule *rule
	// scoring says that scores are wanted and no verdict.
	scoring  bool
	hits     []hit
	omitted  int
	blocker  *hit
	measures []measure
	// sawImages says that some rule has looked at the images.
	sawImages bool
}

func (j Job) rules() (rules []*rule) {
	for _, p := range j.Policies {
		for _, s := range p.steps {
			rules = append(rules, &rule{s, p.Name})
		}
	}
	slices.SortStableFunc(rules, func(a, b *rule) int { return int(a.stage - b.stage) })
	return rules
}

// apply runs every rule that stays in the process, and the others until one blocks.
func (r *run) apply(ctx context.Context, rules []*rule) error {
	for _, r.rule = range rules {
		if r.blocker != nil && r.rule.stage != inProcess && !r.scoring {
			break
		}
		if err := r.rule.apply(ctx, r); err != nil {
			return r.failure(ctx, err)
		}
	}
	return nil
}

// failure names the rule that could not be applied.
func (r *run) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if fault.Unavailable(err) {
		return err
	}
	failed := fault.Error{Code: codes.Unavailable, Reason: "CHECK_FAILED", Message: err.Error()}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		failed = *known
	} else if refusal, ok := errors.AsType[*awsconn.Error](err); ok && !refusal.Throttled() && refusal.Status < http.StatusInternalServerError {
		failed.Code = codes.FailedPrecondition
	} else if errors.Is(err, context.DeadlineExceeded) || status.Code(err) == codes.DeadlineExceeded {
		failed = fault.Error{Code: codes.DeadlineExceeded, Reason: "CHECK_TIMEOUT", Message: "no answer came in time"}
	}
	cause := fault.Clip(failed.Message, 500)
	if quotes(cause, r.Subject.View().Text) || quotes(cause, r.Subject.Whole()) {
		cause = "the cause is withheld, since it may quote the text"
	}
	failed.Message = "the " + r.rule.check + " check could not be made: " + cause
	if r.rule.policy != "" {
		failed.Message = "guardrail " + fault.Quote(r.rule.policy) + ": " + failed.Message
	}
	return &failed
}

// quotes reports whether a message repeats a stretch of text, as a service's refusal may.
func quotes(message, text string) bool {
	const shortest, stretch = 6, 16
	size := min(len(text), stretch)
	for at := 0; size >= shortest && at+size <= len(message); at++ {
		if strings.Contains(text, message[at:at+size]) {
			return true
		}
	}
	return false
}
