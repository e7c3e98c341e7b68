package engine

import (
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Text is recorded when this much of it has gathered, or for this long, or when a watcher needs it.
const (
	pieceBytes = 16 << 10
	pieceAge   = 5 * time.Second
)

// stream is the text of one try of a call.
type stream struct {
	id     int64
	rec    *record
	header *executorv1.Text
	text   strings.Builder
	// saved is how much of the text is recorded.
	saved   int
	savedAt time.Time
}

func (r *Run) applyText(rec *record, e *journal.Event) {
	switch event := e.GetEvent().(type) {
	case *journal.Event_TextOpened:
		if r.streams == nil {
			r.streams, r.streamed = map[int64]*stream{}, map[string]*stream{}
		}
		rec.texts++
		r.streams[r.count] = &stream{id: r.count, rec: rec, header: event.TextOpened.GetHeader(), savedAt: time.Now()}
	case *journal.Event_TextPiece:
		s, piece := r.streams[event.TextPiece.GetStream()], event.TextPiece.GetText().GetText()
		if s.text.Len() == s.saved { // It is read from the journal.
			s.text.WriteString(piece)
		}
		s.saved, s.savedAt = s.saved+len(piece), time.Now()
	case *journal.Event_TextClosed:
		if s := r.streams[event.TextClosed.GetStream()]; event.TextClosed.GetComplete() {
			r.streamed[s.header.GetOutput()] = s
		}
		delete(r.streams, event.TextClosed.GetStream())
	case *journal.Event_TextSent:
		rec.done = &journal.Ended{}
	case *journal.Event_TextHeld:
		rec.done, r.held = &journal.Ended{}, append(r.held, event.TextHeld)
	case *journal.Event_TextReleased:
		r.held = nil
	}
}

func (j *job) header(to *target) *executorv1.Text {
	return &executorv1.Text{Node: j.node.Name, Step: j.rec.id, Attempt: 1, Output: to.output, Answer: to.answer, Provisional: to.provisional}
}

// openStream returns nil if there is no target. The caller holds the lock.
func (r *Run) openStream(s *Step, to *target) *stream {
	if to == nil {
		return nil
	}
	header := s.job.header(to)
	header.Attempt += s.job.rec.texts
	r.emit(s.job.rec, &journal.Event{Event: &journal.Event_TextOpened{TextOpened: &journal.TextOpened{Header: header}}})
	return r.streams[r.count]
}

func (s *stream) piece(from int) *journal.TextPiece {
	text := proto.CloneOf(s.header)
	text.Text, text.Offset = s.text.String()[from:], uint32(from)
	return &journal.TextPiece{Stream: s.id, Text: text}
}

// Write passes on a piece of the call's text.
func (c *Call) Write(text string) {
	s := c.stream
	if s == nil || text == "" {
		return
	}
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	s.text.WriteString(text)
	c.run.host.Send(s.piece(s.text.Len() - len(text)))
	if s.text.Len()-s.saved >= pieceBytes || time.Since(s.savedAt) >= pieceAge {
		c.run.saveStream(s)
	}
}

func (r *Run) saveStream(s *stream) {
	if s.text.Len() > s.saved {
		r.emit(s.rec, &journal.Event{Event: &journal.Event_TextPiece{TextPiece: s.piece(s.saved)}})
	}
}

// SaveText records the text that has only been sent live, for a watcher that missed some.
func (r *Run) SaveText() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		r.saveStream(s)
		r.host.Flush(promptly)
	}
}

// closeStream ends s, if it is not nil. After a crash, text may have been sent that is not on record. The caller holds the lock.
func (r *Run) closeStream(s *stream, complete, crashed bool) {
	if s == nil {
		return
	}
	closed := &journal.TextClosed{Stream: s.id, Complete: complete}
	if complete {
		r.saveStream(s)
	} else if crashed || s.text.Len() > 0 {
		closed.Restart = s.header
	}
	r.emit(s.rec, &journal.Event{Event: &journal.Event_TextClosed{TextClosed: closed}})
}

// wholeAnswer returns what must be sent for an output of the run that has not been streamed, or nil.
func (j *job) wholeAnswer(result *Result) *journal.TextSent {
	if j.node.Kind != "output" || !j.frame.scope.top || j.target == nil || result.Port == flow.PortError {
		return nil
	}
	r := j.frame.run
	r.mu.Lock()
	s := r.streamed[j.node.Name]
	r.mu.Unlock()
	if s != nil && s.text.String() == value.Text(result.Value) {
		return nil
	}
	header := j.header(j.target)
	header.Provisional = false
	return &journal.TextSent{Header: header, Value: r.keep(result.Value)}
}

// sendAnswer voids what was streamed in vain, and sends the whole. The caller holds the lock.
func (r *Run) sendAnswer(rec *record, answer *journal.TextSent, hold bool) {
	if s := r.streamed[answer.GetHeader().GetOutput()]; s != nil {
		r.closeStream(s, false, false)
	}
	answer.Header.Attempt += rec.texts
	r.send(rec, answer, hold)
}

// Reply sends text to the caller, once under this name. Unless it is known to be safe, it waits for any guardrail that may be about to refuse it.
func (s *Step) Reply(name, text string, safe bool) {
	r := s.run()
	sent := &journal.TextSent{Header: s.job.header(&target{}), Value: r.keep(text), Reply: true}
	r.mu.Lock()
	defer r.mu.Unlock()
	if rec := s.rec.child(name); rec.done == nil {
		r.send(rec, sent, !safe && s.job.exposure.unchecked())
		r.host.Flush(promptly)
	}
}
