package server

import (
	"cmp"
	"context"
	"crypto/rand"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/runner"
)

// ExecuteCode runs code among the session's variables.
func (s *Server) ExecuteCode(ctx context.Context, req *sandboxv1.ExecuteCodeRequest) (*sandboxv1.ExecuteCodeResponse, error) {
	return route(ctx, s, req, client.ExecuteCode, func(in *session) (*sandboxv1.ExecuteCodeResponse, error) {
		language, source, err := prepare(cmp.Or(req.GetLanguage(), in.language), req.GetSource())
		if err != nil {
			return nil, err
		}
		command, err := s.command(language)
		if err != nil {
			return nil, err
		}
		o, _, err := s.call(ctx, in, runner.Job{Op: "code", Command: command, Source: source, Clear: req.GetClearContext()}, req.GetTimeout())
		return &sandboxv1.ExecuteCodeResponse{Outcome: o}, err
	})
}

// ExecuteCommand runs a shell command.
func (s *Server) ExecuteCommand(ctx context.Context, req *sandboxv1.ExecuteCommandRequest) (*sandboxv1.ExecuteCommandResponse, error) {
	return route(ctx, s, req, client.ExecuteCommand, func(in *session) (*sandboxv1.ExecuteCommandResponse, error) {
		o, _, err := s.call(ctx, in, runner.Job{Op: "command", Command: []string{"/bin/sh", "-c", req.GetCommand()}}, req.GetTimeout())
		return &sandboxv1.ExecuteCommandResponse{Outcome: o}, err
	})
}

// StartTask starts a command or code in the background.
func (s *Server) StartTask(ctx context.Context, req *sandboxv1.StartTaskRequest) (*sandboxv1.StartTaskResponse, error) {
	return route(ctx, s, req, client.StartTask, func(in *session) (*sandboxv1.StartTaskResponse, error) {
		if (req.GetCommand() == "") == (req.GetSource() == "") {
			return nil, fault.Invalid("INVALID_ARGUMENT", "give either command or source")
		}
		job := runner.Job{Op: "start", Task: rand.Text(), Command: []string{"/bin/sh", "-c", req.GetCommand()}}
		if req.GetSource() != "" {
			language, source, err := prepare(cmp.Or(req.GetLanguage(), in.language), req.GetSource())
			if err != nil {
				return nil, err
			}
			path, err := s.interpreter(language)
			if err != nil {
				return nil, err
			}
			job.Command = []string{path, map[string]string{python: "-uc", javascript: "-e"}[language], source}
		}
		_, _, err := s.call(ctx, in, job, nil)
		return &sandboxv1.StartTaskResponse{TaskId: job.Task}, err
	})
}

// GetTask gives a task's state.
func (s *Server) GetTask(ctx context.Context, req *sandboxv1.GetTaskRequest) (*sandboxv1.GetTaskResponse, error) {
	return route(ctx, s, req, client.GetTask, func(in *session) (*sandboxv1.GetTaskResponse, error) {
		o, _, err := s.call(ctx, in, runner.Job{Op: "task", Task: req.GetTaskId()}, nil)
		return &sandboxv1.GetTaskResponse{Outcome: o}, err
	})
}

// StopTask ends a task.
func (s *Server) StopTask(ctx context.Context, req *sandboxv1.StopTaskRequest) (*sandboxv1.StopTaskResponse, error) {
	return route(ctx, s, req, client.StopTask, func(in *session) (*sandboxv1.StopTaskResponse, error) {
		o, _, err := s.call(ctx, in, runner.Job{Op: "task", Task: req.GetTaskId(), Clear: true}, nil)
		return &sandboxv1.StopTaskResponse{Outcome: o}, err
	})
}

// WriteFiles writes files.
func (s *Server) WriteFiles(ctx context.Context, req *sandboxv1.WriteFilesRequest) (*sandboxv1.WriteFilesResponse, error) {
	return route(ctx, s, req, client.WriteFiles, func(in *session) (*sandboxv1.WriteFilesResponse, error) {
		_, _, err := s.call(ctx, in, runner.Job{Op: "write", Files: req.GetFiles()}, nil)
		return &sandboxv1.WriteFilesResponse{}, err
	})
}

// ReadFiles reads files.
func (s *Server) ReadFiles(ctx context.Context, req *sandboxv1.ReadFilesRequest) (*sandboxv1.ReadFilesResponse, error) {
	return route(ctx, s, req, client.ReadFiles, func(in *session) (*sandboxv1.ReadFilesResponse, error) {
		o, _, err := s.call(ctx, in, runner.Job{Op: "read", Paths: req.GetPaths()}, nil)
		return &sandboxv1.ReadFilesResponse{Files: o.GetFiles()}, err
	})
}

// ListFiles lists a folder.
func (s *Server) ListFiles(ctx context.Context, req *sandboxv1.ListFilesRequest) (*sandboxv1.ListFilesResponse, error) {
	return route(ctx, s, req, client.ListFiles, func(in *session) (*sandboxv1.ListFilesResponse, error) {
		_, entries, err := s.call(ctx, in, runner.Job{Op: "listing", Paths: []string{cmp.Or(req.GetPath(), ".")}}, nil)
		return &sandboxv1.ListFilesResponse{Entries: entries}, err
	})
}

// RemoveFiles removes files and folders.
func (s *Server) RemoveFiles(ctx context.Context, req *sandboxv1.RemoveFilesRequest) (*sandboxv1.RemoveFilesResponse, error) {
	return route(ctx, s, req, client.RemoveFiles, func(in *session) (*sandboxv1.RemoveFilesResponse, error) {
		_, _, err := s.call(ctx, in, runner.Job{Op: "remove", Paths: req.GetPaths()}, nil)
		return &sandboxv1.RemoveFilesResponse{}, err
	})
}

// StopSession ends a session.
func (s *Server) StopSession(ctx context.Context, req *sandboxv1.StopSessionRequest) (*sandboxv1.StopSessionResponse, error) {
	return route(ctx, s, req, client.StopSession, func(in *session) (*sandboxv1.StopSessionResponse, error) {
		in.box.Close()
		return &sandboxv1.StopSessionResponse{}, nil
	})
}
