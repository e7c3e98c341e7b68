package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/headrace-dev/headrace/internal/blob"
)

type blobLoad struct {
	store blob.Store
	added undoLog
}

// blobs leaves alone a blob that the store has, since a key always names the same bytes. A database
// can therefore move while its bucket stays, and a restore that fails takes away only what it has added.
func (r *reader) blobs(ctx context.Context) error {
	_, rollsBack := r.store.(*blob.SQL)
	for r.decoder.more() {
		key, content := string(r.decoder.sized()), &blobReader{decoder: r.decoder}
		if r.decoder.err != nil {
			break
		}
		present, err := r.store.Get(ctx, key)
		if err == nil {
			_, err = io.Copy(io.Discard, content)
			err = errors.Join(err, present.Close())
		} else if errors.Is(err, blob.ErrNotFound) {
			if err = nil; !rollsBack {
				err = r.added.note(key)
			}
			if err == nil {
				err = r.store.Put(ctx, key, content)
			}
		}
		if err != nil {
			return fmt.Errorf("restore the blob %s: %w", key, err)
		}
		r.Blobs, r.BlobBytes = r.Blobs+1, r.BlobBytes+content.size
	}
	return r.decoder.err
}

// undoLog lists keys in a temporary file, since there may be millions.
type undoLog struct{ file *os.File }

func (u *undoLog) note(key string) (err error) {
	if u.file == nil {
		if u.file, err = os.CreateTemp("", "headrace-restore-"); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(u.file, key)
	return err
}

// finish removes the list, and first the blobs on it if undo is set. It outlasts ctx, which Ctrl-C ends.
func (u *undoLog) finish(ctx context.Context, store blob.Store, undo bool) error {
	if u.file == nil {
		return nil
	}
	defer os.Remove(u.file.Name())
	defer u.file.Close()
	if !undo {
		return nil
	}
	_, err := u.file.Seek(0, io.SeekStart)
	keys := bufio.NewScanner(u.file)
	for err == nil && keys.Scan() {
		err = store.Delete(context.WithoutCancel(ctx), keys.Text())
	}
	if err = errors.Join(err, keys.Err()); err != nil {
		return fmt.Errorf("some blobs of the archive remain in the store, where another try will use them: %w", err)
	}
	return nil
}
