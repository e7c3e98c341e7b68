package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
)

const lastEventID = "Last-Event-Id"

// events serves WatchRun as server-sent events.
func (g *gateway) events(ctx context.Context, w http.ResponseWriter, r *http.Request, path map[string]string) error {
	// A browser that reconnects repeats its first address, so the header is the newer of the two.
	after := cmp.Or(r.Header.Get(lastEventID), r.URL.Query().Get("after"))
	if !utf8.ValidString(after) {
		return wire.Invalid("Last-Event-ID is not valid UTF-8")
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
	wire.Relay(ctx, w, first, err, watch.Recv, func(batch []byte, event *executorv1.Event, err error) ([]byte, bool) {
		return g.appendReceived(ctx, batch, event, err)
	})
	return nil
}

func (g *gateway) appendReceived(ctx context.Context, batch []byte, next *executorv1.Event, err error) (_ []byte, more bool) {
	if err == nil {
		event := next.ProtoReflect()
		field := event.WhichOneof(event.Descriptor().Oneofs().ByName("event"))
		if field == nil {
			return batch, true
		}
		var longer []byte
		if longer, err = appendEvent(batch, next.GetId(), string(field.Name()), event.Get(field).Message().Interface()); err == nil {
			return longer, true
		}
	}
	if !errors.Is(err, io.EOF) {
		batch, _ = appendEvent(batch, "", "error", wire.Public(ctx, g.log, err).Proto()) // Only a twin can fail, and a status has none.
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
