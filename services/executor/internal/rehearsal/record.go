package rehearsal

import (
	"context"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// mostRecorded keeps a recording within what a gRPC client accepts by default.
const mostRecorded = 3 << 20

// Past is a stored run.
type Past struct {
	State        executorv1.Run_State
	Session      string
	Input, Files value.Value
	Events       []*journal.Event
	Fetch        func(*journal.Payload) (value.Value, error)
}

// Record returns a stored run as a test, in YAML. A journal holds results and no requests, so the
// run is played again on its own bundle with those results, which makes no call and shows each request.
func (r *Rehearser) Record(ctx context.Context, unit *flow.Unit, past Past) (string, error) {
	j, err := readJournal(past)
	if err != nil {
		return "", err
	}
	// Secrets go before the run is played, so that nothing is derived from them, and again after, for those that the flow itself holds.
	if j.secrets, err = r.secretsOf(ctx, unit); err != nil {
		return "", err
	}
	if err := r.learn(ctx, j.secrets, append(j.values, past.Input)); err != nil {
		return "", err
	}
	test := value.NewObject(8).Set("name", "recorded").Set("input", j.secrets.Remove(past.Input))
	turn := &flowtest.Turn{}
	for _, file := range listOf(past.Files) {
		turn.Files = append(turn.Files, flowtest.Attachment{Reference: file})
		test.Set("files", past.Files)
	}
	if past.Session != "" {
		test.Set("session", past.Session)
	}
	outcome, err := r.Begin(unit, &flowtest.Case{Session: past.Session}, false).take(turn, j).play(ctx, value.Field(test, "input"))
	if err != nil {
		return "", err
	}
	if want := strings.ToLower(past.State.String()); outcome.State != want {
		return "", fault.Refused("NOT_RECORDABLE", "the run has the state %s, but its replay has %s; it may wait for a timer, or its course may depend on time or on a secret", want, outcome.State)
	}
	for name, v := range outcome.Snapshot().All() {
		test.Set(name, v)
	}
	if err := r.learn(ctx, j.secrets, test); err != nil {
		return "", err
	}
	text, err := flowtest.YAML(j.secrets.Remove(test))
	if len(text) > mostRecorded {
		return "", tooLarge()
	}
	return text, err
}

func tooLarge() error {
	return fault.Refused("NOT_RECORDABLE", "the recording would be larger than %d MiB; record a smaller run", mostRecorded>>20)
}

// journalled is the recording in a journal.
type journalled struct {
	secrets *flowtest.Secrets
	ends    map[string][]end
	// timeouts holds the messages of the steps that ran out of time, whose last call has no end.
	timeouts  map[string]string
	decisions map[string][]flowtest.Decision
	values    []value.Value
}

type end struct {
	*journal.Ended
	value value.Value
}

func readJournal(past Past) (*journalled, error) {
	j := &journalled{ends: map[string][]end{}, timeouts: map[string]string{}, decisions: map[string][]flowtest.Decision{}}
	size := 0
	for _, event := range past.Events {
		id, ended, node := event.GetStep(), event.GetEnded(), event.GetNodeEnded()
		if node.GetKind() == "current_time" && node.GetState() == executorv1.Step_SUCCEEDED {
			id, ended = id+clockStep, &journal.Ended{Value: node.GetOutput()}
		}
		if ended != nil {
			v, err := past.Fetch(ended.GetValue())
			if size += len(value.JSON(v)); err != nil {
				return nil, err
			} else if size > 8*mostRecorded {
				return nil, tooLarge()
			}
			j.ends[id], j.values = append(j.ends[id], end{ended, v}), append(j.values, v)
		}
		for _, failure := range []*journal.Failure{node.GetFailure(), event.GetAttemptFailed().GetFailure()} {
			if failure.GetError().GetReason() == "TIMEOUT" {
				j.timeouts[failure.GetError().GetStep()] = failure.GetError().GetMessage()
			}
		}
		decision := event.GetWaitEnded().GetDecision()
		for word, state := range decisionStates() {
			if state == decision.GetState() {
				data, _ := value.Parse(decision.GetData()) // Null if there is none.
				j.decisions[id] = append(j.decisions[id], flowtest.Decision{Word: word, Note: decision.GetNote(), Approver: decision.GetApprover(), Data: data})
				j.values = append(j.values, data)
			}
		}
	}
	return j, nil
}

// call never returns nil for an effect, so that none is made.
func (j *journalled) call(id string, s *engine.Step) *flowtest.Call {
	if ends := j.ends[id]; len(ends) > 0 {
		j.ends[id] = ends[1:]
		v := j.secrets.Remove(ends[0].value)
		if s == nil {
			return &flowtest.Call{Step: id, Result: v}
		}
		var failure *flowtest.Failure
		if cause := ends[0].GetFailure().GetError(); cause != nil {
			failure = &flowtest.Failure{Reason: cause.GetReason(), Message: cause.GetMessage()}
		}
		call := readable(s, v, failure)
		call.Usage = ends[0].GetUsage()
		return call
	}
	if s == nil {
		return nil
	}
	for at := len(id); at > 0; at = strings.LastIndexByte(id[:at], '/') {
		if message, late := j.timeouts[id[:at]]; late {
			return &flowtest.Call{Failure: &flowtest.Failure{Reason: "TIMEOUT", Message: message}}
		}
	}
	return &flowtest.Call{Unfinished: true}
}

func (j *journalled) decision(id string) *flowtest.Decision {
	if len(j.decisions[id]) == 0 {
		return nil
	}
	next := j.decisions[id][0]
	j.decisions[id], next.Data = j.decisions[id][1:], j.secrets.Remove(next.Data)
	return &next
}
