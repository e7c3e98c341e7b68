package store

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// The methods for files act in the workspace of their context.

func fileKey(ctx context.Context, id string) string {
	return auth.From(ctx).Workspace + "/files/" + id
}

func noFile(id string) error { return fault.NotFound("FILE_NOT_FOUND", "file", id) }

// counter fails once it has been given more than its limit.
type counter struct{ bytes, limit int64 }

func (c *counter) Write(p []byte) (int, error) {
	if c.bytes += int64(len(p)); c.bytes > c.limit {
		return 0, fault.Invalid("FILE_TOO_LARGE", "the file is larger than the limit of %d bytes (--max-file-bytes)", c.limit)
	}
	return len(p), nil
}

// SaveFile stores a file. If content fails or passes --max-file-bytes, nothing is stored.
func (s *Store) SaveFile(ctx context.Context, name, mediaType string, content io.Reader) (*executorv1.File, error) {
	id, now := NewID(), time.Now().Truncate(time.Microsecond)
	if mediaType == "" {
		mediaType, content = guessMediaType(name, content)
	}
	size := counter{limit: int64(s.limits.FileBytes)}
	workspace, runID, key := auth.From(ctx).Workspace, runOf(ctx), fileKey(ctx, id)
	err := s.put(ctx, key, io.TeeReader(content, &size), func() []sqldb.Statement {
		rows := []sqldb.Statement{{
			Query: `INSERT INTO files (workspace, id, name, media_type, size, created_at, blob_key, made) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			Args:  []any{workspace, id, name, mediaType, size.bytes, now.UnixMicro(), key, runID != ""},
		}}
		if runID != "" {
			rows = append(rows, holding(workspace, runID, id))
		}
		return rows
	})
	if err != nil {
		return nil, err
	}
	return &executorv1.File{Id: id, Name: name, MediaType: mediaType, Size: uint32(size.bytes), CreateTime: timestamppb.New(now)}, nil
}

// File describes a file, or returns a FILE_NOT_FOUND fault.
func (s *Store) File(ctx context.Context, id string) (*executorv1.File, error) {
	if !IsID(id) {
		return nil, noFile(id)
	}
	file, err := sqldb.One(ctx, s.db, func(row sqldb.Row) (*executorv1.File, error) {
		f, created := &executorv1.File{Id: id}, int64(0)
		err := row.Scan(&f.Name, &f.MediaType, &f.Size, &created)
		f.CreateTime = timestamppb.New(time.UnixMicro(created))
		return f, err
	}, `SELECT name, media_type, size, created_at FROM files WHERE workspace = $1 AND id = $2`, auth.From(ctx).Workspace, id)
	if errors.Is(err, sqldb.ErrNoRows) {
		return nil, noFile(id)
	}
	return file, err
}

// OpenFile is File, with the content.
func (s *Store) OpenFile(ctx context.Context, id string) (*executorv1.File, io.ReadCloser, error) {
	file, err := s.File(ctx, id)
	if err == nil {
		err = s.holdOpened(ctx, id)
	}
	if err != nil {
		return nil, nil, err
	}
	content, err := s.blobs.Get(ctx, fileKey(ctx, id))
	if errors.Is(err, blob.ErrNotFound) {
		err = noFile(id)
	}
	return file, content, err
}

// Attachment implements kinds.Files.
func (s *Store) Attachment(ctx context.Context, id string, limit int) (*modelv1.Attachment, error) {
	file, content, err := s.OpenFile(ctx, id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if int(file.GetSize()) > limit {
		return nil, fault.Invalid("FILE_TOO_LARGE", "with %s, the files for one model call pass the limit of %d bytes (--max-request-bytes)",
			fault.Quote(file.GetName()), s.limits.RequestBytes)
	}
	data, err := io.ReadAll(content)
	return &modelv1.Attachment{Name: file.GetName(), MediaType: file.GetMediaType(), Data: data}, err
}

// DeleteFile deletes a file, whichever runs hold it. Its content is left for EmptyTrash.
func (s *Store) DeleteFile(ctx context.Context, id string) error {
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		count, err := discard(ctx, tx, `files WHERE workspace = $1 AND id = $2`, auth.From(ctx).Workspace, id)
		if err == nil && count == 0 {
			return noFile(id)
		}
		return err
	})
}
