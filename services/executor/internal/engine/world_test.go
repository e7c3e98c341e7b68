package engine_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
)

var errCrash = errors.New("crash")

func compile(t testing.TB, source string) *flow.Flow {
	t.Helper()
	documents, faults := flow.Parse(&flowv1.Source{Text: source}, limits.Default())
	if len(faults) > 0 {
		t.Fatalf("%v\n%s", faults.Err(), source)
	}
	bundle, faults, _ := flow.Link(documents[0], func(string, string) (*flow.Document, error) { return nil, nil }, limits.Default())
	if len(faults) > 0 {
		t.Fatalf("%v\n%s", faults.Err(), source)
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		t.Fatal(err)
	}
	return unit.Flow
}

// world is what outlives an executor: the journal, the approvers and the model. Use it inside synctest.
type world struct {
	modelv1.ModelServiceClient
	flow  *flow.Flow
	input value.Value
	// answer is the model. It gets how often it has had that prompt, this time included.
	answer func(prompt string, times int) (string, error)
	// decide is the approvers. Without it, approvals stay pending.
	decide func(message string) executorv1.Approval_State
	// crashAt is the commit, from 1, at which the executor dies; just after it if crashAfter is set.
	crashAt    int
	crashAfter bool
	inherited  []*journal.Event
	// valueBytes replaces the limit on a value, unless it is zero.
	valueBytes int
	// rests keeps the run in memory while it waits.
	rests bool

	mu        sync.Mutex
	random    *rand.Rand
	history   []*journal.Event
	commits   int
	prompts   []string
	decisions []*journal.Decision
	live      []string
	// repeated holds the prompts that were sent although their answers were on record.
	repeated []string
	answered map[string]bool
	current  *executor
	resting  *engine.Run
	// reads counts the values that have been read from the journal.
	reads atomic.Int64
}

func newWorld(t testing.TB, source string, input value.Value) *world {
	return &world{flow: compile(t, source), input: input, answer: func(prompt string, _ int) (string, error) { return strings.ToUpper(prompt), nil }}
}

// jitter sleeps for a random time, if the world has a source of them.
func (w *world) jitter(ctx context.Context) {
	w.mu.Lock()
	var pause time.Duration
	if w.random != nil {
		pause = time.Duration(w.random.IntN(4)) * time.Duration(w.random.IntN(50)) * time.Millisecond
	}
	w.mu.Unlock()
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}

// finish drives the run, through every crash and pause, until it ends or waits for an approver who does not exist.
func (w *world) finish() engine.Outcome {
	for {
		outcome, err := w.incarnate()
		switch {
		case err != nil:
		case outcome.State > executorv1.Run_WAITING || outcome.Due.IsZero() && w.decide == nil:
			return outcome
		case outcome.Due.IsZero():
			time.Sleep(time.Second) // Every approver has answered by then.
		default:
			time.Sleep(min(time.Until(outcome.Due), time.Hour))
		}
	}
}

func (w *world) incarnate() (engine.Outcome, error) {
	ctx, halt := context.WithCancelCause(context.Background())
	defer halt(errCrash)
	x := &executor{world: w, ctx: ctx, halt: halt}
	eng := &engine.Engine{Kinds: kinds.Table(&kinds.Deps{Guardrails: masker{}, Models: w}), Limits: limits.Default(), Workers: fair.NewSlots(4), Log: slog.Default()}
	eng.Limits.ValueBytes = cmp.Or(w.valueBytes, eng.Limits.ValueBytes)
	w.mu.Lock()
	if x.run, w.resting = w.resting, nil; x.run != nil {
		x.run.Resume(ctx, halt, x)
	} else {
		x.run = eng.Load(ctx, halt, x, engine.Spec{ID: "run", Flow: w.flow, Input: w.input, Files: []value.Value{}}, w.history)
	}
	if len(w.history) == 0 {
		x.run.Inherit(w.inherited)
	}
	x.run.Begin()
	for _, decision := range w.decisions {
		x.run.Decide(decision)
	}
	w.current = x
	w.mu.Unlock()
	outcome, err := x.run.Drive()
	if err == nil {
		err = x.commit()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if halt(errCrash); err == nil && w.rests && outcome.State <= executorv1.Run_WAITING {
		w.history = append(w.history, &journal.Event{Event: &journal.Event_Run{Run: &journal.RunChanged{State: outcome.State, Released: true}}})
		if x.run.Rest(int64(len(w.history))) {
			w.resting = x.run
		}
	}
	return outcome, err
}

// executor is one life of the run in memory.
type executor struct {
	*world
	run  *engine.Run
	ctx  context.Context
	halt context.CancelCauseFunc
}

func (x *executor) commit() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	events, _ := x.run.Take()
	if len(events) == 0 {
		return nil
	}
	if x.commits++; x.commits == x.crashAt {
		if x.halt(errCrash); !x.crashAfter {
			return errCrash
		}
	}
	for _, event := range events {
		x.history = append(x.history, proto.CloneOf(event))
		if ended := event.GetEnded(); strings.HasSuffix(event.GetStep(), "/call") && ended != nil && ended.GetFailure() == nil {
			said, _ := value.Parse(ended.GetValue().GetJson())
			if x.answered == nil {
				x.answered = map[string]bool{}
			}
			x.answered[value.Text(said.([]value.Value)[0])] = true
		}
		if approval := event.GetWaitStarted().GetApproval(); approval != nil && x.decide != nil {
			go func() {
				x.jitter(context.Background())
				x.deliver(&journal.Decision{ApprovalId: approval.GetId(), State: x.decide(approval.GetMessage())})
			}()
		}
	}
	return context.Cause(x.ctx)
}

func (w *world) deliver(decision *journal.Decision) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.decisions = append(w.decisions, decision)
	if w.resting == nil {
		w.current.run.Decide(decision)
	}
}

func (x *executor) Flush(within time.Duration) { time.AfterFunc(within, func() { _ = x.commit() }) }

func (x *executor) Sync(ctx context.Context, _ int64) error {
	x.jitter(ctx)
	return errors.Join(x.commit(), ctx.Err())
}

func (x *executor) Keep(json []byte) (*journal.Payload, error) {
	if x.random != nil {
		time.Sleep(2 * time.Millisecond) // So that a commit, and a crash, can fall between a call's end and its node's.
	}
	return &journal.Payload{Json: json}, nil
}

func (x *executor) Fetch(p *journal.Payload) ([]byte, error) {
	x.reads.Add(1)
	return p.GetJson(), nil
}

func (x *executor) Pace(context.Context)          {}
func (x *executor) Send(piece *journal.TextPiece) { x.live = append(x.live, piece.GetText().GetText()) }

func (x *executor) Expire(id string) {
	x.deliver(&journal.Decision{ApprovalId: id, State: executorv1.Approval_EXPIRED})
}

func (w *world) Chat(ctx context.Context, req *modelv1.ChatRequest, _ ...grpc.CallOption) (grpc.ServerStreamingClient[modelv1.ChatChunk], error) {
	prompt := req.GetMessages()[len(req.GetMessages())-1].GetParts()[0].GetText()
	reply := func(string) *modelv1.Message { return nil }
	if len(req.GetTools()) > 0 {
		prompt, reply = agentTurn(req)
	}
	w.mu.Lock()
	w.prompts = append(w.prompts, prompt)
	times := len(slices.DeleteFunc(slices.Clone(w.prompts), func(p string) bool { return p != prompt }))
	w.mu.Unlock()
	text, err := w.answer(prompt, times)
	w.mu.Lock()
	if err == nil && w.answered[text] {
		w.repeated = append(w.repeated, prompt)
	}
	w.mu.Unlock()
	w.jitter(ctx)
	answer := &chunks{ctx: ctx, words: strings.SplitAfter(text, " "), message: reply(text), err: err}
	if answer.message != nil && req.GetWhole() {
		answer.words = nil
	}
	return answer, nil
}

// chunks sends each word, hanging at the word "hang", and then the error or the finish.
type chunks struct {
	grpc.ClientStream
	ctx     context.Context
	words   []string
	message *modelv1.Message
	err     error
}

func (c *chunks) Recv() (*modelv1.ChatChunk, error) {
	if len(c.words) > 0 && c.words[0] == "hang" {
		<-c.ctx.Done()
	}
	switch {
	case c.ctx.Err() != nil:
		return nil, c.ctx.Err()
	case len(c.words) > 0:
		word := c.words[0]
		c.words = c.words[1:]
		return &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Text{Text: word}}, nil
	case c.err != nil:
		return nil, c.err
	}
	c.err = io.EOF
	return &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Finish{Finish: &modelv1.Finish{Reason: "stop", Message: c.message, Usage: &modelv1.Usage{TotalTokens: 1}}}}, nil
}
