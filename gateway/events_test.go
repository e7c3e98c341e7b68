package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const watchRun = "GET /v1/runs/r/events"

func textEvent(id, text string) *executorv1.Event {
	return &executorv1.Event{Id: id, Event: &executorv1.Event_Text{Text: &executorv1.Text{Node: "Draft", Text: text}}}
}

func framed(id, text string) string {
	return fmt.Sprintf("id: %s\nevent: text\ndata: {\"node\":\"Draft\",\"text\":%q}\n\n", id, text)
}

// accepting accepts each watch, as the executor does, before it calls then.
func accepting(then func(*executorv1.WatchRunRequest, executorv1.RunService_WatchRunServer) error) *executor {
	return &executor{watch: func(req *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
		if err := stream.Send(&executorv1.Event{}); err != nil {
			return err
		}
		return then(req, stream)
	}}
}

func wantNext(t *testing.T, stream io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(stream, got); err != nil || string(got) != want {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestEventsArriveAsTheyAreSent(t *testing.T) {
	events := make(chan *executorv1.Event)
	e := accepting(func(_ *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
		for {
			if event := <-events; stream.Send(event) != nil || event.GetRun() != nil {
				return nil
			}
		}
	})
	bothWays(t, e, func(c client) {
		r := c.do(watchRun, nil) // This returns with the headers, before there is an event.
		r.wantHeader("Content-Type", "text/event-stream")
		r.wantHeader("Cache-Control", "no-store")
		events <- textEvent("1", "two\nlines")
		wantNext(c.T, r.body, framed("1", "two\nlines"))
		events <- textEvent("", "no id")
		wantNext(c.T, r.body, strings.TrimPrefix(framed("", "no id"), "id: \n"))
		events <- &executorv1.Event{Id: "2", Event: &executorv1.Event_Run{Run: &executorv1.Run{OutputJson: "[\n9007199254740993]"}}}
		r.wantBody("id: 2\nevent: run\ndata: {\"output\":[9007199254740993],\"approvals\":[]}\n\n")
	})
}

func TestEventsResume(t *testing.T) {
	const last = 2000
	e := accepting(func(req *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) (err error) {
		after, _ := strconv.Atoi(req.GetAfter())
		for id := after + 1; id <= last && err == nil; id++ {
			err = stream.Send(textEvent(strconv.Itoa(id), req.GetId()))
		}
		return err
	})
	after := func(id int) string {
		var stream strings.Builder
		for id++; id <= last; id++ {
			stream.WriteString(framed(strconv.Itoa(id), "r"))
		}
		return stream.String()
	}
	bothWays(t, e, func(c client) {
		c.do(watchRun, nil).wantBody(after(0))
		c.do(watchRun+"?after=1990", nil).wantBody(after(1990))
		c.do(watchRun+"?after=1990", nil, "Last-Event-ID", "1998").wantBody(after(1998))
		c.do(watchRun, nil, "Last-Event-ID", "2000").wantBody("")
		c.do(watchRun, nil, "Last-Event-ID", "\xff").wantError(http.StatusBadRequest, "INVALID_REQUEST", "Last-Event-ID")
	})
}

func TestARefusedWatchHasItsOwnStatus(t *testing.T) {
	e := &executor{watch: func(req *executorv1.WatchRunRequest, _ executorv1.RunService_WatchRunServer) error {
		return fault.NotFound("RUN_NOT_FOUND", "run", req.GetId())
	}}
	bothWays(t, e, func(c client) { c.do(watchRun, nil).wantError(http.StatusNotFound, "RUN_NOT_FOUND", `no run "r"`) })
}

func TestALaterFailureIsAnEvent(t *testing.T) {
	e := accepting(func(*executorv1.WatchRunRequest, executorv1.RunService_WatchRunServer) error {
		return fault.NotFound("RUN_NOT_FOUND", "run", "r")
	})
	bothWays(t, e, func(c client) {
		c.do(watchRun, nil).wantBody("event: error\ndata: " + `{"code":5,"message":"no run \"r\"","details":[` +
			`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"RUN_NOT_FOUND","domain":"headrace.dev"}]}` + "\n\n")
	})
}

func TestHangingUpEndsTheWatch(t *testing.T) {
	ended := make(chan error, 1)
	e := accepting(func(_ *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
		<-stream.Context().Done()
		ended <- stream.Context().Err()
		return nil
	})
	bothWays(t, e, func(c client) {
		_ = c.do(watchRun, nil).body.Close()
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "canceled") {
			c.Errorf("the watch ended with %v", err)
		}
	})
}

// pipedWriter hands a response's body to a reader without a socket, which would keep synctest's clock from moving.
type pipedWriter struct {
	*httptest.ResponseRecorder
	pipe *io.PipeWriter
}

func (w pipedWriter) Write(data []byte) (int, error) { return w.pipe.Write(data) }

func TestAnIdleStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		speak := make(chan struct{})
		h := handler(t, accepting(func(_ *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
			<-speak
			return stream.Send(textEvent("1", "at last"))
		}).inProcess())
		req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/runs/r/events", nil)
		req.Header.Set("Authorization", "Bearer editor")
		reader, writer := io.Pipe()
		go h.ServeHTTP(pipedWriter{httptest.NewRecorder(), writer}, req)

		stream := bufio.NewReader(reader)
		wantNext(t, stream, strings.Repeat(": keep-alive\n\n", 3))
		close(speak)
		wantNext(t, stream, framed("1", "at last"))
	})
}
