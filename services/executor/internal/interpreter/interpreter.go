// Package interpreter holds the back ends of the kind code_interpreter.
package interpreter

import (
	"context"
	"time"
)

// ReasonLost is the reason of a call to a session that has expired, was stopped, or went with its replica.
const ReasonLost = "SESSION_LOST"

// The statuses of code that has ended by itself, and those of a task.
const (
	Success   = "success"
	Error     = "error"
	Running   = "running"
	Completed = "completed"
	Failed    = "failed"
	Canceled  = "canceled"
)

// Program is code in a language, or a shell command if Language is empty.
type Program struct{ Language, Source string }

// Outcome is what a program has done, or a task so far.
type Outcome struct {
	Stdout, Stderr, Status string
	ExitCode               int32
	Took                   time.Duration
	// Files holds those that code made or changed, where the back end tells.
	Files []File
}

// File has a path under the session's working folder.
type File struct {
	Path      string
	Content   []byte
	Directory bool
}

// Backend runs sessions. Every call that names a session fails with ReasonLost if that is gone.
type Backend interface {
	// Start returns a new session's id.
	Start(ctx context.Context) (string, error)
	Stop(ctx context.Context, session string) error

	Execute(ctx context.Context, session string, program Program) (Outcome, error)
	// StartTask returns a task's id at once.
	StartTask(ctx context.Context, session string, program Program) (string, error)
	Task(ctx context.Context, session, task string) (Outcome, error)
	StopTask(ctx context.Context, session, task string) (Outcome, error)

	Write(ctx context.Context, session string, files []File) error
	Read(ctx context.Context, session string, paths []string) ([]File, error)
	// List returns files without their content.
	List(ctx context.Context, session, directory string) ([]File, error)
	Remove(ctx context.Context, session string, paths []string) error
}
