package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

// transcript puts an answer together as a client does, and fails the test at a gap or a repeat.
type transcript struct {
	text             string
	pieces, restarts int
}

func (a *transcript) add(t *testing.T, event *executorv1.Event) {
	t.Helper()
	if event.GetRestart() != nil {
		a.text = ""
		a.restarts++
	} else if piece := event.GetText(); piece != nil {
		if int(piece.GetOffset()) != len(a.text) {
			t.Fatalf("after %q came %v", a.text, piece)
		}
		a.text += piece.GetText()
		a.pieces++
	}
}

// dripModel makes the workspace's model one that streams what the test sends it. The empty text ends an answer.
func (w *workspace) dripModel() chan<- string {
	pieces := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		for http.NewResponseController(out).Flush() == nil {
			select {
			case piece := <-pieces:
				if piece == "" {
					fmt.Fprint(out, `data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
					return
				}
				fmt.Fprintf(out, `data: {"choices": [{"delta": {"content": %q}}]}`+"\n\n", piece)
			case <-r.Context().Done():
				return
			case <-w.ctx.Done():
				return
			}
		}
	}))
	w.t.Cleanup(server.Close)
	w.connectModel(server.URL + "/v1")
	return pieces
}

func TestARealModelStreamsItsAnswer(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p, llama := s.shared(t), testenv.Llama(t)
		w := p.workspace(t)
		w.connectModel(llama.BaseURL)
		// The approval holds the model back until the watcher is there.
		w.publish(chain("ask", `{name: Ready, approval: {}}`,
			`{name: Ask, model: {model: openai/`+llama.Model+`, max_tokens: 24, temperature: 0, allow_truncated: true}}`))
		id := w.start("ask", "What is the capital of France? Answer in a full sentence.")
		var answer transcript
		for event := range w.via(1).watch(id, "") {
			if answer.add(t, event); event.GetApproval().GetState() == executorv1.Approval_PENDING {
				w.approve(event.GetApproval().GetId())
			}
		}
		run := w.settled(id)
		succeeded(t, run, answer.text)
		mentions(t, answer.text, "Paris")
		if answer.pieces < 3 || run.GetUsage().GetOutputTokens() == 0 {
			t.Errorf("%q came in %d pieces, with the usage %v", answer.text, answer.pieces, run.GetUsage())
		}
	})
}

func TestAWatcherResumesAtEveryEventOnAnotherReplica(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		model := w.dripModel()
		w.publish(chain("story", `{name: Hello, reply: {text: one moment}}`, `{name: Gate, approval: {}}`, `{name: Tell, model: {}}`))
		pieces := []string{"Once ", "upon ", "a ", "tíme ", "世界 ", "was ", "young", ""}
		id := w.start("story", "x")

		var answer transcript
		var seen []*executorv1.Event
		sent, next := "", 0
		for after, more := "", true; more; {
			more = false
			for event := range w.via(len(seen)).watch(id, after) {
				seen, after, more = append(seen, event), event.GetId(), true
				break
			}
			if !more {
				break
			}
			event := seen[len(seen)-1]
			if answer.add(t, event); event.GetApproval().GetState() == executorv1.Approval_PENDING {
				w.approve(event.GetApproval().GetId())
			}
			// The model goes on only when the watcher has caught up, and while it is away.
			if answer.text == sent && next < len(pieces) {
				for _, piece := range pieces[next : next+2] {
					model <- piece
					sent += piece
				}
				next += 2
			}
		}
		same(t, "answer", answer.text, strings.Join(pieces, ""))
		same(t, "restarts", answer.restarts, 0)
		succeeded(t, seen[len(seen)-1].GetRun(), answer.text)
		same(t, "events", outline(seen), outline(slices.Collect(w.watch(id, ""))))
	})
}

// outline describes the events apart from text, which may be cut up differently for each watcher.
func outline(events []*executorv1.Event) (lines []string) {
	for _, event := range events {
		switch e := event.GetEvent().(type) {
		case *executorv1.Event_Run:
			lines = append(lines, "run "+e.Run.GetState().String())
		case *executorv1.Event_Step:
			lines = append(lines, e.Step.GetId()+" "+e.Step.GetState().String())
		case *executorv1.Event_Approval:
			lines = append(lines, "approval "+e.Approval.GetState().String())
		case *executorv1.Event_Reply:
			lines = append(lines, "reply "+e.Reply.GetText())
		}
	}
	return lines
}

func TestAnAnswerThatACrashCutsShortRestarts(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		model := w.dripModel()
		w.publish(chain("story", `{name: Tell, model: {}}`))
		model <- "A false start"
		id := w.start("story", "x")
		var answer transcript
		var after string
		for event := range w.watch(id, "") {
			if answer.add(t, event); answer.text != "" {
				after = event.GetId()
				break
			}
		}
		p.crash(t)
		for event := range w.via(1).watch(id, after) {
			if answer.add(t, event); event.GetRestart() != nil {
				model <- "The real story"
				model <- ""
			}
		}
		same(t, "answer", answer.text, "The real story")
		same(t, "restarts", answer.restarts, 1)
		succeeded(t, w.settled(id), "The real story")
	})
}
