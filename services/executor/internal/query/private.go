package query

import (
	"cmp"
	"context"
	"io"

	"github.com/headrace-dev/headrace/internal/child"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// A statement on a private database runs in a child process, this same program. SQLite can bound memory only for a
// whole process, and neither a damaged file nor a query that cannot be interrupted may take the executor with it.
const (
	childName = "headrace-sqlite"
	// workingBytes is the memory that a query has beside the database itself.
	workingBytes = 256 << 20
)

var children = make(chan struct{}, 4)

// job and outcome cross the pipe. Values are JSON. The database follows the job.
type job struct {
	Request Request
	Params  []byte
}

type outcome struct {
	Result          Result
	Rows            []byte
	Reason, Message string
}

func init() { child.Serve(childName, serve) } //nolint:gochecknoinits // It only compares a name.

func serve(j job, image *io.LimitedReader) outcome {
	params, err := value.Parse(j.Params)
	var result *Result
	if err == nil {
		j.Request.Params, _ = params.([]value.Value)
		result, err = runSQLite(image, j.Request)
	}
	if err != nil {
		return outcome{Reason: cmp.Or(fault.Reason(err), ReasonFailed), Message: err.Error()}
	}
	rows := value.JSON(result.Rows)
	result.Rows = nil
	return outcome{Result: *result, Rows: rows}
}

// private returns a database that starts from image for each statement.
func private(image []byte, notes []string) *Database {
	return &Database{Dialect: "SQLite", Notes: notes, bytes: len(image), catalog: sqliteCatalog, run: func(ctx context.Context, r Request) (*Result, error) {
		select {
		case children <- struct{}{}:
			defer func() { <-children }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		j := job{Request: r, Params: value.JSON(append([]value.Value{}, r.Params...))}
		j.Request.Params = nil
		out, err := inChild(ctx, j, image)
		if err != nil {
			return nil, fault.Refused(ReasonFailed, "SQLite gave no result, so the file may be damaged or the machine out of memory: %v", err)
		} else if out.Message != "" {
			return nil, fault.Refused(out.Reason, "%s", out.Message)
		}
		rows, err := value.Parse(out.Rows)
		list, _ := rows.([]value.Value)
		out.Result.Rows = append([]value.Value{}, list...)
		return &out.Result, err
	}}
}

func inChild(ctx context.Context, j job, image []byte) (outcome, error) {
	process, err := child.Start[job, outcome](childName)
	if err != nil {
		return outcome{}, err
	}
	defer process.Stop()
	return process.Do(ctx, j, image)
}
