package api

import (
	"context"
	"errors"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
	"github.com/headrace-dev/headrace/services/executor/internal/trace"
)

// mostAhead bounds the live text that is held back behind a gap. What is dropped comes from the journal.
const mostAhead = 1024

var errEnded = errors.New("the run has ended")

// watcher sends one run's events from a cursor on.
type watcher struct {
	*Server
	ctx    context.Context
	stream executorv1.RunService_WatchRunServer
	run    *store.Run
	steps  bool

	cursor cursor
	// read is how many journal events have been read, those before the cursor included.
	read      int64
	trace     trace.Trace
	approvals map[string]*executorv1.Approval
	// ahead holds live text that cannot be sent yet, and asked says that the owner has been asked for what is missing.
	ahead []*journal.TextPiece
	asked bool
	// heard is when text last came live.
	heard time.Time
}

// WatchRun implements RunService.
func (s *Server) WatchRun(req *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
	ctx := stream.Context()
	w := &watcher{
		Server: s, ctx: ctx, stream: stream, steps: auth.From(ctx).Role != auth.Caller,
		trace: trace.Trace{Forget: true}, approvals: map[string]*executorv1.Approval{},
	}
	var err error
	if w.cursor, err = parseCursor(req.GetAfter()); err != nil {
		return err
	}
	if w.run, err = s.Store.Run(ctx, workspace(ctx), req.GetId()); err != nil {
		return err
	}
	if err := stream.Send(&executorv1.Event{}); err != nil {
		return err
	}
	if err := w.follow(req.GetAfter()); !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

func (w *watcher) follow(after string) error {
	if store.Ended(w.run.State) { // The journal has all of it.
		if err := w.catchUp(); err != nil && !fault.Unavailable(err) {
			return err
		}
	}
	messages, stop := w.Bus.Follow(w.run.ID)
	defer stop()
	w.Driver.Adopt(w.ctx, w.run)
	err := w.catchUp()
	if err == nil && w.read < w.cursor.event {
		return badCursor(after)
	}
	if len(w.cursor.sent) > 0 {
		w.askForText()
	}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var marks <-chan store.Mark
	// An outage of the database delays events, and is no reason to hang up.
	for err == nil || fault.Unavailable(err) && w.ctx.Err() == nil {
		select {
		case message := <-messages:
			if kind, piece := notify.Read(message); kind == notify.Text {
				err = w.live(piece)
			} else if kind != notify.TextSaved || w.asked || w.mayLackText() {
				err = w.catchUp()
			}
		case <-poll.C:
			if w.asked = false; len(w.ahead) > 0 {
				w.askForText()
			}
			if marks == nil && w.mayLackText() {
				marks = w.Lookout.ask(w.run.ID)
			}
		case mark := <-marks:
			if marks = nil; mark == (store.Mark{}) || mark.Events > w.read || w.Driver.Adopts() {
				err = w.poll()
			}
		case <-w.Driver.Draining():
			if err = w.catchUp(); err == nil {
				return stopping(w.run.ID)
			}
			return err
		case <-w.ctx.Done():
			return w.ctx.Err()
		}
	}
	return err
}

// mayLackText is false while live text arrives without a gap, which also shows that messages are getting through.
func (w *watcher) mayLackText() bool {
	return len(w.ahead) > 0 || time.Since(w.heard) >= pollInterval
}

func (w *watcher) poll() error {
	if w.Driver.Adopts() {
		if row, err := w.Store.Run(w.ctx, w.run.Workspace, w.run.ID); err == nil {
			w.Driver.Adopt(w.ctx, row)
		}
	}
	return w.catchUp()
}

func (w *watcher) askForText() {
	if !w.asked {
		w.asked = true
		w.Bus.TellOwner(w.run.ID, notify.TextWanted)
	}
}

// catchUp sends what the journal has gained, and then the live text that has become next.
func (w *watcher) catchUp() error {
	err := w.Store.Events(w.ctx, w.run.ID, w.read, w.visit)
	held := w.ahead
	w.ahead = nil
	for i := 0; i < len(held) && err == nil; i++ {
		err = w.offer(held[i])
	}
	return err
}

func (w *watcher) live(piece *journal.TextPiece) error {
	w.heard = time.Now()
	return w.offer(piece)
}

// offer sends live text if it is next in its stream, and holds it back if something must come before it.
func (w *watcher) offer(piece *journal.TextPiece) error {
	sent, open := w.cursor.sent[piece.GetStream()]
	switch {
	case open && piece.GetText().GetOffset() <= sent:
		if event := w.unsent(piece); event != nil {
			return w.send(event)
		}
	case !open && piece.GetStream() <= w.cursor.event: // The stream has ended.
	case len(w.ahead) < mostAhead:
		if w.ahead = append(w.ahead, piece); open {
			w.askForText()
		}
	}
	return nil
}

// unsent returns the part of a piece that has not been sent, or nil, and counts it as sent.
func (w *watcher) unsent(piece *journal.TextPiece) *executorv1.Event {
	text, sent := piece.GetText(), w.cursor.sent[piece.GetStream()]
	end := text.GetOffset() + uint32(len(text.GetText()))
	if end <= sent {
		return nil
	}
	if sent > text.GetOffset() {
		text.Text, text.Offset = text.GetText()[sent-text.GetOffset():], sent
	}
	w.cursor.sent[piece.GetStream()] = end
	return &executorv1.Event{Event: &executorv1.Event_Text{Text: text}}
}

func (w *watcher) send(event *executorv1.Event) error {
	event.Id = w.cursor.String()
	return w.stream.Send(event)
}
