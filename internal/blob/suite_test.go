package blob_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	mib = 1 << 20
	// large is more than one piece of every store.
	large = 5*mib + 1
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// content returns bytes that differ with their size.
func content(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 20)}).Read(data)
	return data
}

func put(t *testing.T, store blob.Store, key string, data []byte) {
	t.Helper()
	if err := store.Put(t.Context(), key, bytes.NewReader(data)); err != nil {
		t.Error(err)
	}
}

func get(t *testing.T, store blob.Store, key string) ([]byte, error) {
	r, err := store.Get(t.Context(), key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func wantContent(t *testing.T, store blob.Store, key string, want []byte) {
	t.Helper()
	if got, err := get(t, store, key); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s has %d bytes, %v; want %d", key, len(got), err, len(want))
	}
}

// atEnd reads data, then calls do, and ends with its error.
func atEnd(data []byte, do func() error) io.Reader {
	return io.MultiReader(bytes.NewReader(data), readerFunc(do))
}

type readerFunc func() error

func (f readerFunc) Read([]byte) (int, error) { return 0, f() }

// conform checks the contract of blob.Store. It leaves no blob behind.
func conform(t *testing.T, store blob.Store) {
	const key = "w/files/a+b%20c"
	for name, test := range map[string]func(*testing.T, blob.Store, string){
		"sizes": testSizes, "failed puts": testFailedPuts, "whole blobs only": testWholeBlobsOnly,
		"concurrent puts": testConcurrentPuts, "keys": testKeys,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, store, key)
			if err := errors.Join(store.Delete(t.Context(), key), store.Delete(t.Context(), key)); err != nil {
				t.Error(err)
			}
			if _, err := get(t, store, key); !errors.Is(err, blob.ErrNotFound) {
				t.Errorf("after deletion: %v", err)
			}
		})
	}
}

func testSizes(t *testing.T, store blob.Store, key string) {
	for _, size := range []int{0, 1, mib - 1, mib, 5 * mib, 10*mib + 1, 0} {
		put(t, store, key, content(size))
		wantContent(t, store, key, content(size))
	}
}

func testFailedPuts(t *testing.T, store blob.Store, key string) {
	put(t, store, key, []byte("old"))
	for _, size := range []int{0, large} {
		err := store.Put(t.Context(), key, io.MultiReader(bytes.NewReader(content(size)), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) || fault.Unavailable(err) {
			t.Errorf("a source that breaks after %d bytes gives %v", size, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		err = store.Put(ctx, key, atEnd(content(size), func() error { cancel(); return io.EOF }))
		if !errors.Is(err, context.Canceled) || fault.Unavailable(err) {
			t.Errorf("cancelling after %d bytes gives %v", size, err)
		}
	}
	wantContent(t, store, key, []byte("old"))
}

func testWholeBlobsOnly(t *testing.T, store blob.Store, key string) {
	old := content(2 * mib)
	put(t, store, key, old)
	early := must(store.Get(t.Context(), key))
	defer early.Close()
	err := store.Put(t.Context(), key, atEnd(content(large), func() error {
		wantContent(t, store, key, old)
		return io.EOF
	}))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(early); err != nil || !bytes.Equal(got, old) {
		t.Errorf("a reader from before the replacement got %d bytes, %v", len(got), err)
	}
	wantContent(t, store, key, content(large))
}

func testConcurrentPuts(t *testing.T, store blob.Store, key string) {
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() { put(t, store, key, content(mib+i)) })
	}
	writers.Wait()
	if got, err := get(t, store, key); err != nil || len(got) < mib || !bytes.Equal(got, content(len(got))) {
		t.Errorf("got %d bytes that no writer sent, %v", len(got), err)
	}
}

func testKeys(t *testing.T, store blob.Store, key string) {
	put(t, store, key, []byte("mine"))
	if _, err := get(t, store, "other"+key); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("another workspace got %v", err)
	}
	for _, bad := range []string{"", ".", "/w/a", "w/a/", "w//a", "w/../a", "../a", ".incoming/a", `w\a`, "w/a b", "w/é", "w/\x00"} {
		_, getErr := get(t, store, bad)
		for _, err := range []error{getErr, store.Put(t.Context(), bad, strings.NewReader("")), store.Delete(t.Context(), bad)} {
			if err == nil || !strings.Contains(err.Error(), "not a blob key") {
				t.Errorf("%q: %v", bad, err)
			}
		}
	}
}
