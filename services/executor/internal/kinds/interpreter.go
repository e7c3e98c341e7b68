package kinds

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/interpreter"
)

// longestFileText is the size of the largest file whose text read_files gives beside the stored file.
const longestFileText = 1 << 20

// sessionWork is an operation whose fields have been read. It returns the node's keys.
type sessionWork func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error)

func (d *Deps) codeInterpreter(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetCodeInterpreter()
	recorded, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		work, err := d.workOf(ctx, s)
		if err != nil {
			return nil, err
		}
		keys, err := d.inSession(ctx, s, call, work)
		if err != nil {
			return nil, err
		}
		return keys, nil
	})
	if err != nil {
		return engine.Result{}, err
	}
	keys := recorded.(*value.Object)
	if status := value.Field(keys, "status"); spec.GetFailOnError() && !slices.Contains([]value.Value{nil, interpreter.Success, interpreter.Running, interpreter.Completed, interpreter.Canceled}, status) {
		return engine.Result{}, fault.Refused(reasonCode, "the code ended with the status %s and the exit code %s: %s",
			status, value.Field(keys, "exit_code"), fault.Clip(value.Text(value.Field(keys, "error")), 4000))
	}
	passed := "result"
	switch spec.GetOperation() {
	case "start_background_code", "start_background_command":
		passed = "task_id"
	case "read_files", "list_files":
		passed = "files"
	case "start_session":
		passed = "session_id"
	case "write_files", "remove_files", "stop_session":
		result := s.Pass("")
		result.Keys = keys
		return result, nil
	}
	return engine.Result{Value: value.Field(keys, passed), Keys: keys}, nil
}

// workOf reads the operation's fields, so that a bad one is found before a session is started.
func (d *Deps) workOf(ctx context.Context, s *engine.Step) (sessionWork, error) {
	switch operation := s.Node.Spec.GetCodeInterpreter().GetOperation(); operation {
	case "execute_code", "execute_command", "start_background_code", "start_background_command":
		return d.programWork(s, operation)
	case "get_task", "stop_task":
		return d.taskWork(s, operation)
	case "write_files":
		return d.writeWork(ctx, s)
	case "read_files", "remove_files":
		return d.pathsWork(s, operation)
	case "list_files":
		return listWork(s)
	default:
		return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
			if operation == "start_session" || session == "" {
				return &value.Object{}, nil
			}
			if err := backend.Stop(ctx, session); fault.Reason(err) != interpreter.ReasonLost {
				return &value.Object{}, err
			}
			return &value.Object{}, nil
		}, nil
	}
}

func (d *Deps) programWork(s *engine.Step, operation string) (sessionWork, error) {
	spec := s.Node.Spec.GetCodeInterpreter()
	source, err := sourceOf(s, cmp.Or(spec.GetSource(), spec.GetCodeInput(), spec.GetCommand()))
	program := interpreter.Program{Source: source}
	if strings.HasSuffix(operation, "_code") {
		program.Language = languageOf(spec.GetLanguage())
	}
	return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
		if strings.HasPrefix(operation, "start_") {
			task, err := backend.StartTask(ctx, session, program)
			return value.NewObject(3).Set("task_id", task).Set("status", interpreter.Running), err
		}
		outcome, err := backend.Execute(ctx, session, program)
		if err != nil {
			return nil, err
		}
		return d.outcomeKeys(ctx, outcome)
	}, err
}

func (d *Deps) taskWork(s *engine.Step, operation string) (sessionWork, error) {
	task, err := s.Text("task_id")
	if task = strings.TrimSpace(task); task == "" && err == nil {
		err = fault.Invalid("INVALID_INPUT", "task_id is empty")
	}
	return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
		call := backend.Task
		if operation == "stop_task" {
			call = backend.StopTask
		}
		outcome, err := call(ctx, session, task)
		if err != nil {
			return nil, err
		}
		keys, err := d.outcomeKeys(ctx, outcome)
		return keys.Clone().Set("task_id", task), err
	}, err
}

func (d *Deps) writeWork(ctx context.Context, s *engine.Step) (sessionWork, error) {
	files, err := d.filesForCode(ctx, s)
	contents, failed := s.Eval("contents")
	err = cmp.Or(err, failed)
	texts, _ := contents.(*value.Object)
	for name, text := range texts.All() {
		clean, failed := filePath(name)
		files, err = append(files, interpreter.File{Path: clean, Content: []byte(value.Text(text))}), cmp.Or(err, failed)
	}
	return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
		if len(files) == 0 {
			return entryKeys(nil), nil
		}
		return entryKeys(files), backend.Write(ctx, session, files)
	}, err
}

func (d *Deps) pathsWork(s *engine.Step, operation string) (sessionWork, error) {
	named, err := s.Eval("paths")
	var paths []string
	for _, item := range listOf(named) {
		clean, failed := filePath(item)
		if err = cmp.Or(err, failed); !slices.Contains(paths, clean) {
			paths = append(paths, clean)
		}
	}
	if len(paths) == 0 && err == nil {
		err = fault.Invalid("INVALID_INPUT", "paths names no file")
	}
	return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
		if operation == "remove_files" {
			return &value.Object{}, backend.Remove(ctx, session, paths)
		}
		files, err := backend.Read(ctx, session, paths)
		if err != nil {
			return nil, err
		}
		stored := make([]value.Value, len(files))
		for i, file := range files {
			saved, err := d.saveFromCode(ctx, file)
			if err != nil {
				return nil, err
			}
			if stored[i] = saved; len(file.Content) <= longestFileText && utf8.Valid(file.Content) && !bytes.ContainsRune(file.Content, 0) {
				saved.Set("text", string(file.Content))
			}
		}
		return value.NewObject(2).Set("files", stored), nil
	}, err
}

func listWork(s *engine.Step) (sessionWork, error) {
	text, err := s.Text("directory")
	directory, failed := relativePath(text)
	return func(ctx context.Context, backend interpreter.Backend, session string) (*value.Object, error) {
		files, err := backend.List(ctx, session, directory)
		return entryKeys(files), err
	}, cmp.Or(err, failed)
}

func entryKeys(files []interpreter.File) *value.Object {
	entries := make([]value.Value, len(files))
	for i, file := range files {
		entries[i] = value.NewObject(2).Set("path", file.Path).Set("directory", file.Directory)
	}
	return value.NewObject(2).Set("files", entries)
}
