// Package blob stores files and large values: in a folder, in the SQL database or in S3.
package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// abandonedAfter is the age at which an unfinished upload is taken to be from a process that died.
	abandonedAfter = 24 * time.Hour
	// cleanupTimeout bounds the removal of a failed upload, which outlasts its caller's context.
	cleanupTimeout = 30 * time.Second
)

// ErrNotFound is what Get returns for a key that holds nothing.
var ErrNotFound = errors.New("no such blob")

// Store holds bytes by key. A key is slash-separated ASCII whose first segment is the
// workspace, and is never the folder of another key. Failures of the store itself,
// also while a blob is being read, wrap fault.ErrUnavailable.
type Store interface {
	// Put streams r to key, replacing what was there. When it returns nil the blob is durable,
	// and no reader ever sees a part of it. If r fails, nothing changes and Put returns r's error.
	Put(ctx context.Context, key string, r io.Reader) error
	// Get opens a blob, or returns ErrNotFound. The reader needs ctx until it is closed.
	Get(ctx context.Context, key string) (io.ReadCloser, error)
	// Delete removes a blob, if there is one.
	Delete(ctx context.Context, key string) error
}

func checkKey(key string) error {
	if !fs.ValidPath(key) || key[0] == '.' || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return fmt.Errorf("%q is not a blob key", key)
	}
	return nil
}

// storeError marks err as the store's failure, unless the caller gave up.
func storeError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("blob store %w: %w", fault.ErrUnavailable, err)
	}
}

// pieces cuts what Put is given into pieces of one size, and holds one at a time.
type pieces struct {
	source io.Reader
	size   int64
	buffer bytes.Buffer
}

// next returns a piece that is valid until the next call. The last is short, and may be empty.
func (p *pieces) next(ctx context.Context) (piece []byte, last bool, err error) {
	p.buffer.Reset()
	// Unlike io.ReadFull, this tells the source's own io.ErrUnexpectedEOF from its end.
	n, err := p.buffer.ReadFrom(io.LimitReader(p.source, p.size))
	if err == nil {
		err = ctx.Err()
	}
	return p.buffer.Bytes(), n < p.size, err
}

// storedBytes marks the read errors of an open blob as the store's.
type storedBytes struct {
	io.ReadCloser
	ctx context.Context
}

func (s storedBytes) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, storeError(s.ctx, err)
}
