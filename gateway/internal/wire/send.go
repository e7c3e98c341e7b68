package wire

import (
	"net/http"
	"slices"
	"time"
)

const (
	// writeTimeout is how long a reader may take over one piece before it is dropped.
	// It exceeds KeepAliveInterval, since HTTP/2 ends even an idle stream at its deadline.
	writeTimeout = 30 * time.Second
	// PieceBytes is how much of a stream is written, or uploaded, at a time.
	PieceBytes = 128 << 10
)

// Send writes and flushes the next part of a streamed reply. It fails if the reader has gone or is stuck.
func Send(w http.ResponseWriter, data []byte) error {
	control := http.NewResponseController(w)
	for piece := range slices.Chunk(data, PieceBytes) {
		// A writer without deadlines is still served, and a broken connection fails the write.
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return control.Flush()
}
