package interpreter

import (
	"context"
	"path"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Local is the platform's own sandbox service.
type Local struct {
	Client  sandboxv1.SandboxServiceClient
	Network bool
	// Life is how long after its start a session ends.
	Life *durationpb.Duration
}

// Report is the service's account of a program, in a session or outside one.
type Report interface {
	GetResult() string
	GetError() string
	GetStatus() string
	GetExitCode() int32
	GetExecutionTimeMs() int32
	GetFiles() []*sandboxv1.File
}

// OutcomeOf converts a report, which may be a nil message.
func OutcomeOf(r Report) Outcome {
	return Outcome{
		Stdout: r.GetResult(), Stderr: r.GetError(), Status: r.GetStatus(), ExitCode: r.GetExitCode(),
		Took: time.Duration(r.GetExecutionTimeMs()) * time.Millisecond, Files: fromService(r.GetFiles()),
	}
}

// ToService converts files for a request.
func ToService(files []File) (converted []*sandboxv1.File) {
	for _, file := range files {
		converted = append(converted, &sandboxv1.File{Name: file.Path, Content: file.Content})
	}
	return converted
}

func fromService(files []*sandboxv1.File) (converted []File) {
	for _, file := range files {
		converted = append(converted, File{Path: file.GetName(), Content: file.GetContent()})
	}
	return converted
}

// taskOutcome gives a task the statuses that it has on every back end. Stderr names any limit that it met.
func taskOutcome(r Report) Outcome {
	outcome := OutcomeOf(r)
	switch outcome.Status {
	case Running:
	case Success:
		outcome.Status = Completed
	case "stopped":
		outcome.Status = Canceled
	default:
		outcome.Status = Failed
	}
	return outcome
}

// Start implements Backend.
func (l Local) Start(ctx context.Context) (string, error) {
	reply, err := l.Client.StartSession(ctx, &sandboxv1.StartSessionRequest{Network: l.Network, Ttl: l.Life})
	return reply.GetSessionId(), fault.Relay(err)
}

// Stop implements Backend.
func (l Local) Stop(ctx context.Context, session string) error {
	_, err := l.Client.StopSession(ctx, &sandboxv1.StopSessionRequest{SessionId: session})
	return fault.Relay(err)
}

// Execute implements Backend.
func (l Local) Execute(ctx context.Context, session string, program Program) (Outcome, error) {
	if program.Language == "" {
		reply, err := l.Client.ExecuteCommand(ctx, &sandboxv1.ExecuteCommandRequest{SessionId: session, Command: program.Source})
		return OutcomeOf(reply.GetOutcome()), fault.Relay(err)
	}
	reply, err := l.Client.ExecuteCode(ctx, &sandboxv1.ExecuteCodeRequest{SessionId: session, Language: program.Language, Source: program.Source})
	return OutcomeOf(reply.GetOutcome()), fault.Relay(err)
}

// StartTask implements Backend.
func (l Local) StartTask(ctx context.Context, session string, program Program) (string, error) {
	request := &sandboxv1.StartTaskRequest{SessionId: session, Language: program.Language, Source: program.Source}
	if program.Language == "" {
		request.Command, request.Source = program.Source, ""
	}
	reply, err := l.Client.StartTask(ctx, request)
	return reply.GetTaskId(), fault.Relay(err)
}

// Task implements Backend.
func (l Local) Task(ctx context.Context, session, task string) (Outcome, error) {
	reply, err := l.Client.GetTask(ctx, &sandboxv1.GetTaskRequest{SessionId: session, TaskId: task})
	return taskOutcome(reply.GetOutcome()), fault.Relay(err)
}

// StopTask implements Backend.
func (l Local) StopTask(ctx context.Context, session, task string) (Outcome, error) {
	reply, err := l.Client.StopTask(ctx, &sandboxv1.StopTaskRequest{SessionId: session, TaskId: task})
	return taskOutcome(reply.GetOutcome()), fault.Relay(err)
}

// Write implements Backend.
func (l Local) Write(ctx context.Context, session string, files []File) error {
	_, err := l.Client.WriteFiles(ctx, &sandboxv1.WriteFilesRequest{SessionId: session, Files: ToService(files)})
	return fault.Relay(err)
}

// Read implements Backend.
func (l Local) Read(ctx context.Context, session string, paths []string) ([]File, error) {
	reply, err := l.Client.ReadFiles(ctx, &sandboxv1.ReadFilesRequest{SessionId: session, Paths: paths})
	return fromService(reply.GetFiles()), fault.Relay(err)
}

// List implements Backend.
func (l Local) List(ctx context.Context, session, directory string) (files []File, err error) {
	reply, err := l.Client.ListFiles(ctx, &sandboxv1.ListFilesRequest{SessionId: session, Path: directory})
	for _, entry := range reply.GetEntries() {
		files = append(files, File{Path: path.Join(directory, entry.GetName()), Directory: entry.GetDirectory()})
	}
	return files, fault.Relay(err)
}

// Remove implements Backend.
func (l Local) Remove(ctx context.Context, session string, paths []string) error {
	_, err := l.Client.RemoveFiles(ctx, &sandboxv1.RemoveFilesRequest{SessionId: session, Paths: paths})
	return fault.Relay(err)
}
