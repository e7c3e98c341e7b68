package wire

import (
	"context"
	"net/http"
	"time"
)

const (
	// KeepAlive is what a stream sends every KeepAliveInterval.
	KeepAlive = ": keep-alive\n\n"
	// KeepAliveInterval is shorter than the idle timeouts of common proxies.
	KeepAliveInterval = 15 * time.Second
	// eventsAhead is how many events may wait while others are being written.
	eventsAhead = 64
	// batchBytes is the size from which a batch is written although more events are ready.
	batchBytes = 32 << 10
)

// received is a message, or the error that ended the stream.
type received[M any] struct {
	message M
	err     error
}

// Relay answers with server-sent events until add reports that no more follow, or the reader has gone.
// It gives add what the stream's first receive returned, and then what each further one does.
// Events that are ready together share one write. The caller must end ctx afterwards.
func Relay[M any](ctx context.Context, w http.ResponseWriter, first M, err error, receive func() (M, error),
	add func(batch []byte, message M, err error) (_ []byte, more bool),
) {
	ready := make(chan received[M], eventsAhead)
	ready <- received[M]{first, err}
	if err == nil {
		go readAhead(ctx, receive, ready)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds events back.

	keepAlive := time.NewTicker(KeepAliveInterval)
	defer keepAlive.Stop()
	var batch []byte
	for more := true; more; {
		select {
		case <-ctx.Done():
			return
		case <-keepAlive.C:
			batch = append(batch, KeepAlive...)
		case next := <-ready:
			batch, more = add(batch, next.message, next.err)
		}
		if more && len(ready) > 0 && len(batch) < batchBytes {
			continue
		}
		if Send(w, batch) != nil {
			return
		}
		batch = batch[:0]
	}
}

func readAhead[M any](ctx context.Context, receive func() (M, error), ready chan<- received[M]) {
	for {
		message, err := receive()
		select {
		case ready <- received[M]{message, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}
