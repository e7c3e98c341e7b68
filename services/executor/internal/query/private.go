package query

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"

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

// job and outcome cross the pipe. Values are JSON.
type job struct {
	Request       Request
	Params, Image []byte
}

type outcome struct {
	Result          Result
	Rows            []byte
	Reason, Message string
}

// Deciding this here makes a child of any program that links the package, tests included.
func init() { //nolint:gochecknoinits // It only compares a name.
	if len(os.Args) == 1 && os.Args[0] == childName {
		if serve() != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func serve() error {
	var j job
	if err := gob.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	go func() { // The pipe closes if the executor dies.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	params, err := value.Parse(j.Params)
	if err != nil {
		return err
	}
	j.Request.Params, _ = params.([]value.Value)
	result, err := runSQLite(j.Image, j.Request)
	if err != nil {
		return gob.NewEncoder(os.Stdout).Encode(outcome{Reason: fault.Reason(err), Message: err.Error()})
	}
	rows := value.JSON(result.Rows)
	result.Rows = nil
	return gob.NewEncoder(os.Stdout).Encode(outcome{Result: *result, Rows: rows})
}

// private returns a database that starts from image for each statement.
func private(image []byte, notes []string) *Database {
	return &Database{Dialect: "SQLite", Notes: notes, catalog: sqliteCatalog, run: func(ctx context.Context, r Request) (*Result, error) {
		select {
		case children <- struct{}{}:
			defer func() { <-children }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		j := job{Request: r, Params: value.JSON(append([]value.Value{}, r.Params...)), Image: image}
		j.Request.Params = nil
		out, err := inChild(ctx, j)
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

func inChild(ctx context.Context, j job) (out outcome, err error) {
	program := "/proc/self/exe" // This stays the same program when an upgrade replaces the file.
	if runtime.GOOS != "linux" {
		if program, err = os.Executable(); err != nil {
			return out, err
		}
	}
	var reply bytes.Buffer
	child := exec.CommandContext(ctx, program)
	child.Args, child.Env, child.Dir, child.Stdout = []string{childName}, []string{"TZ=UTC"}, "/", &reply
	pipe, err := child.StdinPipe()
	if err != nil {
		return out, err
	}
	if err := child.Start(); err != nil {
		return out, err
	}
	if err := errors.Join(gob.NewEncoder(pipe).Encode(j), child.Wait()); err != nil {
		return out, err
	}
	err = gob.NewDecoder(&reply).Decode(&out)
	return out, err
}
