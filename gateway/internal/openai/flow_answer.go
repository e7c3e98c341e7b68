package openai

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
)

// headerPatience is how long a stream holds back its headers for a first text. Only after them can keep-alives be sent.
const headerPatience = 10 * time.Second

// followed is a run, and how its answer is wanted.
type followed struct {
	id, model string
	// started is the run as it stood when it was accepted.
	started *executorv1.Run
	format  *schema.Schema
	// live sends text as it is written; stream alone sends it at the end.
	live, stream bool
	// kept is set if the caller can come back for the run, which then outlives the request.
	kept bool
}

// runAnswer is a run as an answerStream.
type runAnswer struct {
	chunks chan *modelv1.ChatChunk
	// sources may be read once the finish has been received, and err once chunks is closed.
	sources  string
	err      error
	patience <-chan time.Time
}

func (a *runAnswer) Recv() (*modelv1.ChatChunk, error) {
	patience := a.patience
	a.patience = nil
	select {
	case <-patience:
		return &modelv1.ChatChunk{}, nil
	case chunk, more := <-a.chunks:
		if !more {
			return nil, a.err
		}
		return chunk, nil
	}
}

// sourcesOf returns the passages that a finished answer cites, or nil.
func sourcesOf(stream answerStream) jsontext.Value {
	if run, ok := stream.(*runAnswer); ok && run.sources != "" {
		return jsontext.Value(run.sources)
	}
	return nil
}

// follow reads the run until it settles or ctx ends.
func (f *Face) follow(ctx context.Context, r followed) *runAnswer {
	a := &runAnswer{chunks: make(chan *modelv1.ChatChunk), patience: time.After(headerPatience)}
	send := func(chunk *modelv1.ChatChunk) {
		select {
		case a.chunks <- chunk:
		case <-ctx.Done():
		}
	}
	text := &sentText{steps: map[string][]byte{}, send: func(piece string) {
		send(&modelv1.ChatChunk{Content: &modelv1.ChatChunk_Text{Text: piece}})
	}}
	var visit func(*executorv1.Event)
	if r.live {
		visit = text.visit
	}
	go func() {
		defer close(a.chunks)
		run, err := r.started, error(nil)
		if run.GetEndTime() == nil {
			run, err = f.Flows.Follow(ctx, r.id, visit)
		}
		if err != nil {
			if a.err = (runError{err, r.id, false}); ctx.Err() != nil && !r.kept {
				f.Flows.Abandon(ctx, r.id)
			}
			return
		}
		answer, err := r.answerOf(run)
		if err == nil && r.stream {
			err = text.finish(answer)
		}
		if err != nil {
			a.err = runError{err, r.id, true}
			return
		}
		a.sources = run.GetSourcesJson()
		send(&modelv1.ChatChunk{Content: &modelv1.ChatChunk_Finish{Finish: &modelv1.Finish{
			Model: r.model, Reason: "stop", Usage: run.GetUsage(), Message: &modelv1.Message{Parts: []*modelv1.Part{textPart(answer)}},
		}}})
		a.err = io.EOF
	}()
	return a
}

func (r followed) answerOf(run *executorv1.Run) (string, error) {
	output, err := flows.Outcome(run)
	if err != nil {
		return "", err
	}
	text := value.Text(output)
	if r.format == nil {
		return text, nil
	}
	if output, err = value.Parse([]byte(text)); err == nil {
		err = r.format.Validate(output)
	}
	if err != nil {
		return "", fault.Refused("BAD_OUTPUT", "the run %s succeeded, but its output does not fit response_format: %v", r.id, err)
	}
	return text, nil
}

// sentText sends only what is expected to begin the run's output, since a stream cannot take text back.
type sentText struct {
	send func(string)
	sent []byte
	// steps holds the text of each step's latest attempt. That of leader is known to begin with sent.
	steps  map[string][]byte
	leader string
}

func (t *sentText) visit(event *executorv1.Event) {
	if void := event.GetRestart(); void != nil {
		delete(t.steps, void.GetStep())
		t.leader = ""
	}
	piece := event.GetText()
	if piece == nil || piece.GetProvisional() {
		return
	}
	step := piece.GetStep()
	t.steps[step] = append(t.steps[step], piece.GetText()...)
	// An attempt after a crash goes on from where the last one stopped, if it has said the same so far.
	if text := t.steps[step]; piece.GetAnswer() && len(text) > len(t.sent) && (step == t.leader || bytes.HasPrefix(text, t.sent)) {
		t.send(string(text[len(t.sent):]))
		t.sent, t.leader = text, step
	}
}

// finish sends the rest of the output, or fails if the text so far is not its beginning.
func (t *sentText) finish(output string) error {
	rest, continues := strings.CutPrefix(output, string(t.sent))
	if !continues {
		return fault.Refused("ANSWER_RESTARTED", "the text so far is void: its step was run again and answered otherwise; the run succeeded, and has the answer as its output")
	}
	if rest != "" {
		t.send(rest)
	}
	return nil
}
