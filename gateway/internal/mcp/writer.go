package mcp

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
)

// replyWriter gives the SDK's replies what the gateway's other streams have: keep-alives, and an end for a reader who is stuck.
// The SDK writes each event in one piece, from any goroutine.
type replyWriter struct {
	to     http.ResponseWriter
	hangUp func()

	mu        sync.Mutex
	keepAlive *time.Timer
	closed    bool
}

func newReplyWriter(to http.ResponseWriter, hangUp func()) *replyWriter {
	to.Header().Set("X-Accel-Buffering", "no") // Or nginx holds events back.
	return &replyWriter{to: to, hangUp: hangUp}
}

func (w *replyWriter) Header() http.Header { return w.to.Header() }

func (w *replyWriter) WriteHeader(code int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.to.WriteHeader(code)
	}
}

// Flush has nothing to do, since Write flushes.
func (*replyWriter) Flush() {}

func (w *replyWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, http.ErrHandlerTimeout
	}
	if err := wire.Send(w.to, data); err != nil {
		w.hangUp()
		return 0, err
	}
	return len(data), nil
}

// stayOpen sends comments from now on. It is for a call whose run has started, after which the reply's headers no longer change.
func (w *replyWriter) stayOpen() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.keepAlive != nil || !strings.HasPrefix(w.to.Header().Get("Content-Type"), "text/event-stream") {
		return
	}
	w.keepAlive = time.AfterFunc(wire.KeepAliveInterval, func() {
		if _, err := w.Write([]byte(wire.KeepAlive)); err == nil {
			w.keepAlive.Reset(wire.KeepAliveInterval)
		}
	})
}

func (w *replyWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.keepAlive != nil {
		w.keepAlive.Stop()
	}
}
