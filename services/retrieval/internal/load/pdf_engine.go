package load

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/child"
	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const pdfIdle = 30 * time.Second

// pdfEngine reads each PDF in a child process, and keeps that for a while for the next.
// WebAssembly that could be interrupted within this process would run at a quarter of the speed.
type pdfEngine struct {
	// starting lets one child compile PDFium, and those after it find that in the cache.
	starting sync.Mutex
	mu       sync.Mutex
	idle     []*pdfChild
}

type pdfChild struct {
	*child.Process[pdfJob, pdfReply]

	retire *time.Timer
}

func (e *pdfEngine) read(ctx context.Context, data []byte) (*Document, error) {
	c, err := e.acquire()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	reply, err := c.Do(ctx, pdfJob{}, data)
	if err != nil {
		c.Stop()
		return nil, fault.Invalid(docfile.Corrupt, "the PDF reader gave no result, so the file may be damaged or the machine out of memory: %v", err)
	}
	e.release(c)
	return reply.Document, reply.err()
}

// acquire gives a child an empty job, which shows that an idle one still lives, and has a new one load PDFium.
// No caller's deadline ends that, or a short one would throw the compilation away again and again.
func (e *pdfEngine) acquire() (*pdfChild, error) {
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	for c := e.take(nil); c != nil; c = e.take(nil) {
		c.retire.Stop()
		if _, err := c.Do(ctx, pdfJob{}, nil); err == nil {
			return c, nil
		}
		c.Stop()
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	process, err := child.Start[pdfJob, pdfReply](pdfChildName)
	if err != nil {
		return nil, err
	}
	var job pdfJob
	if dir, err := os.UserCacheDir(); err == nil {
		job.CacheDir = filepath.Join(dir, "headrace")
	}
	reply, err := process.Do(ctx, job, nil)
	if err == nil {
		err = reply.err()
	}
	if err != nil {
		process.Stop()
	}
	return &pdfChild{Process: process}, err
}

// take removes a child from the idle ones: the given one, or else the one used last. It returns nil if that is not there.
func (e *pdfEngine) take(c *pdfChild) *pdfChild {
	e.mu.Lock()
	defer e.mu.Unlock()
	at := len(e.idle) - 1
	if c != nil {
		at = slices.Index(e.idle, c)
	}
	if at < 0 {
		return nil
	}
	c, e.idle = e.idle[at], slices.Concat(e.idle[:at], e.idle[at+1:])
	return c
}

func (e *pdfEngine) release(c *pdfChild) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle, c.retire = append(e.idle, c), time.AfterFunc(pdfIdle, func() {
		if e.take(c) != nil {
			c.Stop()
		}
	})
}
