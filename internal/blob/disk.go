package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

const (
	// incomingFolder holds uploads until they are whole. No key starts with a dot.
	incomingFolder = ".incoming"
	diskPieceBytes = 256 << 10
)

// Disk keeps each blob as a file under one folder, which several processes may share.
type Disk struct {
	dir string
}

// NewDisk opens the store in dir, which it makes if need be, and removes abandoned uploads.
func NewDisk(dir string) (*Disk, error) {
	d := &Disk{dir: filepath.Clean(dir)}
	err := os.MkdirAll(d.path(incomingFolder), 0o700)
	if err == nil {
		err = errors.Join(syncFolder(filepath.Dir(d.dir)), d.sweep())
	}
	if err != nil {
		return nil, fmt.Errorf("open the blob folder: %w", err)
	}
	return d, nil
}

// Put implements Store.
func (d *Disk) Put(ctx context.Context, key string, r io.Reader) error {
	if err := checkKey(key); err != nil {
		return err
	}
	file, err := os.CreateTemp(d.path(incomingFolder), "")
	if err != nil {
		return storeError(ctx, err)
	}
	if err = fill(ctx, file, r); err == nil {
		err = storeError(ctx, d.publish(file, key))
	}
	if err != nil {
		_ = file.Close()
		_ = os.Remove(file.Name()) // The sweep gets what this does not.
	}
	return err
}

// Get implements Store.
func (d *Disk) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	file, err := os.Open(d.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, storeError(ctx, err)
	}
	return storedBytes{file, ctx}, nil
}

// Delete implements Store.
func (d *Disk) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if err := os.Remove(d.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return storeError(ctx, err)
	}
	return nil
}

func (d *Disk) path(key string) string {
	return filepath.Join(d.dir, filepath.FromSlash(key))
}

func fill(ctx context.Context, file *os.File, r io.Reader) error {
	source := pieces{source: r, size: diskPieceBytes}
	for {
		piece, last, err := source.next(ctx)
		if err != nil {
			return err
		}
		if _, err := file.Write(piece); err != nil || last {
			return storeError(ctx, err)
		}
	}
}

// publish flushes and closes file, and moves it to key.
func (d *Disk) publish(file *os.File, key string) error {
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.MkdirAll(d.path(path.Dir(key)), 0o700); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), d.path(key)); err != nil {
		return err
	}
	// Any folder on the way may be new, made by this call or by one that has not flushed it yet.
	for folder := path.Dir(key); ; folder = path.Dir(folder) {
		if err := syncFolder(d.path(folder)); err != nil || folder == "." {
			return err
		}
	}
}

func (d *Disk) sweep() error {
	uploads, err := os.ReadDir(d.path(incomingFolder))
	for _, upload := range uploads {
		if info, err := upload.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(d.path(path.Join(incomingFolder, upload.Name()))) // Another process may be first.
		}
	}
	return err
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
