package rehearsal

import (
	"context"
	"slices"
	"strings"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
)

// Snapshot is the outcome's, without secrets.
func (r *Rehearser) Snapshot(ctx context.Context, unit *flow.Unit, outcome *flowtest.Outcome) (value.Value, error) {
	secrets, err := r.secretsOf(ctx, unit)
	if err != nil {
		return nil, err
	}
	snapshot := outcome.Snapshot()
	err = r.learn(ctx, secrets, snapshot)
	return secrets.Remove(snapshot), err
}

// secretsOf begins with those of the connections that a flow reaches.
func (r *Rehearser) secretsOf(ctx context.Context, root *flow.Unit) (*flowtest.Secrets, error) {
	secrets, connections := &flowtest.Secrets{}, r.Deps().Connections
	seen := map[*flow.Unit]bool{root: true}
	for queue := []*flow.Unit{root}; len(queue) > 0; queue = queue[1:] {
		for _, linked := range queue[0].Links {
			if linked != nil && !seen[linked] {
				seen[linked], queue = true, append(queue, linked)
			}
		}
		if ref := queue[0].ConnectionRef; ref != "" {
			// One that has been deleted has no secret left to look for.
			if opened, err := connections.Open(ctx, ref); err == nil {
				secrets.Redactors = append(secrets.Redactors, opened.Redact)
			} else if fault.Reason(err) == "" || fault.Unavailable(err) {
				return nil, err
			}
		}
	}
	return secrets, nil
}

// learn adds what v holds under the names of secrets, and what the policy secrets finds in it.
func (r *Rehearser) learn(ctx context.Context, secrets *flowtest.Secrets, v value.Value) error {
	// A part is small enough for one check, whatever the limits are.
	const partBytes = 64 << 10
	texts := secrets.Learn(v)
	slices.Sort(texts)
	for texts = slices.Compact(texts); len(texts) > 0; {
		count, size := 0, 0
		for ; count < len(texts) && size < partBytes; count++ {
			size += len(texts[count])
		}
		if err := r.detect(ctx, secrets, strings.Join(texts[:count], "\n\n.\n\n")); err != nil {
			return err
		}
		texts = texts[count:]
	}
	return nil
}

func (r *Rehearser) detect(ctx context.Context, secrets *flowtest.Secrets, text string) error {
	builtIn := &guardrailv1.Pinned{Policies: []*guardrailv1.PinnedPolicy{{Name: "secrets"}}}
	reply, err := r.Deps().Guardrails.Check(ctx, &guardrailv1.CheckRequest{Text: text, Pinned: builtIn})
	if err != nil {
		return fault.Relay(err)
	}
	if reply.GetOmittedFindings() > 0 {
		return fault.Refused("NOT_RECORDABLE", "the run holds too many secrets to remove")
	}
	letters := []rune(text)
	for _, found := range reply.GetFindings() {
		secrets.Add(string(letters[found.GetStart():found.GetEnd()]))
	}
	return nil
}
