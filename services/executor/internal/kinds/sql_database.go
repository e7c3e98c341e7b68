package kinds

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/query"
)

// shelf is the process's, since each turn of a flow's test has Deps of its own, and the bound on memory is for all of them.
var shelf query.Shelf

// opener returns a step's database.
type opener func(context.Context) (*query.Database, error)

// database reads the step's files when a query first needs them, so a resumed step that has no query left reads none.
func (d *Deps) database(s *engine.Step, spec querySettings) (opener, error) {
	if linked := s.Node.Links["connection"]; linked != nil {
		return func(ctx context.Context) (*query.Database, error) {
			conn, err := d.Connections.Open(ctx, linked.ConnectionRef)
			if err != nil {
				return nil, err
			}
			return query.Connect(d.Databases, conn), nil
		}, nil
	}
	named, err := required(s, "file")
	var mu sync.Mutex
	var loaded *query.Database
	return func(ctx context.Context) (*query.Database, error) {
		mu.Lock()
		defer mu.Unlock()
		if loaded != nil {
			return loaded, nil
		}
		var err error
		loaded, err = d.fileDatabase(ctx, listOf(named), s.Limits().FileBytes, query.Spelling{Decimal: spec.GetDecimalSeparator(), DateOrder: spec.GetDateOrder()})
		return loaded, err
	}, err
}

// fileDatabase opens the files even if their database is on the shelf: they must exist in this workspace, and the run then holds them.
func (d *Deps) fileDatabase(ctx context.Context, named []value.Value, room int, spelling query.Spelling) (*query.Database, error) {
	if len(named) == 0 {
		return nil, fault.Invalid("INVALID_INPUT", "there is no file to query; attach one to the run, or set file")
	}
	key, ids := fmt.Sprint(auth.From(ctx).Workspace, " ", spelling), make([]string, len(named))
	for i, reference := range named {
		id, isText := reference.(string)
		if !isText {
			id, _ = value.Field(reference, "file_id").(string)
		}
		if id == "" {
			return nil, fault.Invalid("INVALID_INPUT", "file: %s is not a file, such as one of run.files", fault.Quote(value.Text(reference)))
		}
		file, content, err := d.Files.OpenFile(ctx, id)
		if err != nil {
			return nil, err
		}
		_ = content.Close() // Nothing has been read.
		if room -= int(file.GetSize()); room < 0 {
			return nil, fault.Invalid(docfile.TooLarge, "with %s, the files of one database pass --max-file-bytes", fault.Quote(file.GetName()))
		}
		key, ids[i] = key+" "+id, id // A file never changes, and no other has its id.
	}
	return shelf.Get(ctx, key, func() (_ *query.Database, err error) {
		files := make([]query.File, len(ids))
		for i, id := range ids {
			if files[i], err = d.readFile(ctx, id); err != nil {
				return nil, err
			}
		}
		return query.Load(ctx, files, spelling)
	})
}

func (d *Deps) readFile(ctx context.Context, id string) (query.File, error) {
	file, content, err := d.Files.OpenFile(ctx, id)
	if err != nil {
		return query.File{}, err
	}
	defer content.Close()
	data := make([]byte, file.GetSize())
	_, err = io.ReadFull(content, data)
	return query.File{Name: file.GetName(), Data: data}, err
}
