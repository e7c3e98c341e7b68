package load

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	pdfMemory = 512 << 20
	pdfIdle   = 30 * time.Second
	wasmPage  = 64 << 10
)

// pdfEngine runs PDFium as WebAssembly, with a fresh memory for each file and
// no access to the host. It starts with the first PDF and stops when idle.
type pdfEngine struct {
	mu    sync.Mutex
	pool  pdfium.Pool
	cache wazero.CompilationCache
	users int
	idle  *time.Timer
}

func (e *pdfEngine) read(ctx context.Context, data []byte) (*Document, error) {
	pool, err := e.acquire()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	defer e.release()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	// Killing interrupts a page that never ends, and frees all that the file took.
	kill := sync.OnceFunc(func() { _ = reader.Kill() })
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	return readPDF(ctx, reader, data)
}

func (e *pdfEngine) acquire() (pool pdfium.Pool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.pool == nil {
		if e.cache = diskCache(); e.cache != nil {
			e.pool, _ = startPDFium(e.cache) // A full disk or a damaged cache costs only time.
		}
		if e.pool == nil {
			if e.pool, err = startPDFium(nil); err != nil {
				return nil, err
			}
		}
	}
	e.users++
	return e.pool, nil
}

func (e *pdfEngine) release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.users--
	if e.idle == nil {
		e.idle = time.AfterFunc(pdfIdle, e.stop)
	}
	e.idle.Reset(pdfIdle)
}

func (e *pdfEngine) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.users > 0 || e.pool == nil {
		return
	}
	// Closing only frees memory, and there is nobody to tell if it fails.
	_ = e.pool.Close()
	if e.cache != nil {
		_ = e.cache.Close(context.Background())
	}
	e.pool, e.cache = nil, nil
	debug.FreeOSMemory()
}

// diskCache keeps the compiled code between processes. It is nil if the user has no cache folder.
func diskCache() wazero.CompilationCache {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "headrace"))
	if err != nil {
		return nil
	}
	return cache
}

func startPDFium(cache wazero.CompilationCache) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: -1,                   // The loader's turns are the limit.
		FSConfig: wazero.NewFSConfig(), // Without one, the host's root is mounted.
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(wasm.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfMemory / wasmPage).
			WithCloseOnContextDone(true).
			WithCompilationCache(cache),
	})
}
