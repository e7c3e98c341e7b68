package load

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/headrace-dev/headrace/internal/child"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	pdfChildName = "headrace-pdf"
	pdfMemory    = 512 << 20
	wasmPage     = 64 << 10
)

// pdfJob comes with a file, or with nothing. CacheDir, in a child's first job, keeps the compiled code between processes.
type pdfJob struct{ CacheDir string }

type pdfReply struct {
	Document        *Document
	Reason, Message string
}

func (r pdfReply) err() error {
	switch {
	case r.Reason != "":
		return fault.Invalid(r.Reason, "%s", r.Message)
	case r.Message != "":
		return errors.New(r.Message)
	}
	return nil
}

func init() { //nolint:gochecknoinits // It only compares a name.
	var reader pdfReader
	child.Serve(pdfChildName, func(job pdfJob, file *io.LimitedReader) pdfReply {
		doc, err := reader.read(job, file)
		if err != nil {
			return pdfReply{Reason: fault.Reason(err), Message: err.Error()}
		}
		return pdfReply{Document: doc}
	})
}

// pdfReader runs PDFium as WebAssembly, with a fresh memory for each file and no access to the host.
type pdfReader struct{ pool pdfium.Pool }

func (r *pdfReader) read(job pdfJob, file *io.LimitedReader) (doc *Document, err error) {
	if r.pool == nil {
		if job.CacheDir != "" {
			if cache, err := wazero.NewCompilationCacheWithDir(job.CacheDir); err == nil {
				r.pool, _ = startPDFium(cache) // A full disk or a damaged cache costs only time.
			}
		}
		if r.pool == nil {
			r.pool, err = startPDFium(nil)
		}
		debug.FreeOSMemory()
	}
	data := make([]byte, file.N)
	if _, failed := io.ReadFull(file, data); err != nil || failed != nil || len(data) == 0 {
		return nil, errors.Join(err, failed)
	}
	instance, err := r.pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return nil, err
	}
	defer func() { _ = instance.Kill() }() // It frees all that the file took.
	return readPDF(instance, data)
}

func startPDFium(cache wazero.CompilationCache) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: -1,
		FSConfig: wazero.NewFSConfig(), // Without one, the host's root is mounted.
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(wasm.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfMemory / wasmPage).
			WithCompilationCache(cache),
	})
}
