package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
)

const (
	lastEventID       = "Last-Event-Id"
	keepAliveInterval = 15 * time.Second
	// eventsAhead is how many events may wait while others are being written.
	eventsAhead = 64
	// batchBytes is the size from which a batch is written although more events are ready.
	batchBytes = 32 << 10
)

// received is an event, or the error that ended the watch.
type received struct {
	event *executorv1.Event
	err   error
}

// events serves WatchRun as server-sent events.
func (g *gateway) events(ctx context.Context, w http.ResponseWriter, r *http.Request, path map[string]string) error {
	// A browser that reconnects repeats its first address, so the header is the newer of the two.
	after := cmp.Or(r.Header.Get(lastEventID), r.URL.Query().Get("after"))
	if !utf8.ValidString(after) {
		return invalid("Last-Event-ID is not valid UTF-8")
	}
	watch, err := g.runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: path["id"], After: after})
	if err != nil {
		return err
	}
	// The service sends an empty event once it has accepted the watch. Until then, an error has its own HTTP status.
	first, err := watch.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	ready := make(chan received, eventsAhead)
	ready <- received{first, err}
	if err == nil {
		go receive(ctx, watch, ready)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds events back.
	g.relay(ctx, ready, w)
	return nil
}

func receive(ctx context.Context, watch grpc.ServerStreamingClient[executorv1.Event], ready chan<- received) {
	for {
		event, err := watch.Recv()
		select {
		case ready <- received{event, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// relay writes events until the watch ends or the reader has gone. Events that are ready together share one write.
func (g *gateway) relay(ctx context.Context, ready <-chan received, w http.ResponseWriter) {
	keepAlive := time.NewTicker(keepAliveInterval)
	defer keepAlive.Stop()
	var batch []byte
	for more := true; more; {
		select {
		case <-ctx.Done():
			return
		case <-keepAlive.C:
			batch = append(batch, ": keep-alive\n\n"...)
		case next := <-ready:
			batch, more = g.appendReceived(ctx, batch, next)
		}
		if more && len(ready) > 0 && len(batch) < batchBytes {
			continue
		}
		if send(w, batch) != nil {
			return
		}
		batch = batch[:0]
	}
}

func (g *gateway) appendReceived(ctx context.Context, batch []byte, next received) (_ []byte, more bool) {
	err := next.err
	if err == nil {
		event := next.event.ProtoReflect()
		field := event.WhichOneof(event.Descriptor().Oneofs().ByName("event"))
		if field == nil {
			return batch, true
		}
		var longer []byte
		if longer, err = appendEvent(batch, next.event.GetId(), string(field.Name()), event.Get(field).Message().Interface()); err == nil {
			return longer, true
		}
	}
	if !errors.Is(err, io.EOF) {
		batch, _ = appendEvent(batch, "", "error", g.public(ctx, err).Proto()) // Only a twin can fail, and a status has none.
	}
	return batch, false
}

// appendEvent leaves out an empty id, which would make the reader forget its place.
func appendEvent(batch []byte, id, name string, data proto.Message) ([]byte, error) {
	if id != "" {
		batch = append(append(append(batch, "id: "...), id...), '\n')
	}
	batch = append(append(append(batch, "event: "...), name...), "\ndata: "...)
	batch, err := apijson.Append(batch, data)
	return append(batch, "\n\n"...), err
}
