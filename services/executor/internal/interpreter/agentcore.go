package interpreter

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
)

// backgroundRunners has, for each language, the extension of a file and the command that runs it.
var backgroundRunners = map[string]struct{ extension, command string }{
	"python": {".py", "python3 -u"}, "javascript": {".js", "deno run -A"}, "typescript": {".ts", "deno run -A"},
}

// AgentCore is AWS AgentCore Code Interpreter. It never repeats a call, since that could run code twice.
type AgentCore struct {
	Client *awsconn.Client
	// Transport must dial through the guard.
	Transport http.RoundTripper
	// ID names the interpreter; AWS's own if empty.
	ID string
	// Life is how long after its start a session ends.
	Life       time.Duration
	ReplyBytes int
}

// Start implements Backend.
func (a AgentCore) Start(ctx context.Context) (string, error) {
	var reply struct {
		ID string `json:"sessionId"`
	}
	body := arguments{"name": "headrace", "sessionTimeoutSeconds": int(a.Life.Seconds()), "clientToken": rand.Text() + rand.Text()}
	if err := a.Client.Do(ctx, a.Transport, a.request(http.MethodPut, "/sessions/start", body), a.ReplyBytes, &reply); err != nil {
		return "", a.failure("", err)
	}
	if reply.ID == "" {
		return "", fault.Refused(reasonAgentCore, "AgentCore started a session without an id")
	}
	return reply.ID, nil
}

// Stop implements Backend.
func (a AgentCore) Stop(ctx context.Context, session string) error {
	request := a.request(http.MethodPut, "/sessions/stop?sessionId="+awsconn.Segment(session), arguments{})
	return a.failure(session, a.Client.Do(ctx, a.Transport, request, a.ReplyBytes, nil))
}

// Execute implements Backend.
func (a AgentCore) Execute(ctx context.Context, session string, program Program) (Outcome, error) {
	tool, args := "executeCode", arguments{"code": program.Source, "language": program.Language}
	if program.Language == "" {
		tool, args = "executeCommand", arguments{"command": program.Source}
	}
	began := time.Now()
	reply, err := a.invoke(ctx, session, tool, args)
	outcome := reply.outcome()
	if outcome.Status, outcome.Took = Success, time.Since(began); reply.IsError || outcome.ExitCode != 0 {
		outcome.Status, outcome.ExitCode = Error, cmp.Or(outcome.ExitCode, 1)
	}
	return outcome, err
}

// StartTask implements Backend. AgentCore runs only commands in the background, so code goes by way of a file.
func (a AgentCore) StartTask(ctx context.Context, session string, program Program) (string, error) {
	command := program.Source
	if runner, isCode := backgroundRunners[program.Language]; isCode {
		name := ".task-" + strings.ToLower(rand.Text()) + runner.extension
		if err := a.Write(ctx, session, []File{{Path: name, Content: []byte(program.Source)}}); err != nil {
			return "", err
		}
		command = runner.command + " " + name
	}
	reply, err := a.succeed(ctx, session, "startCommandExecution", arguments{"command": command})
	if err == nil && reply.Structured.TaskID == "" {
		err = fault.Refused(reasonAgentCore, "AgentCore started a task without an id")
	}
	return reply.Structured.TaskID, err
}

// Task implements Backend.
func (a AgentCore) Task(ctx context.Context, session, task string) (Outcome, error) {
	reply, err := a.invoke(ctx, session, "getTask", arguments{"taskId": task})
	outcome := reply.outcome()
	switch outcome.Status = reply.Structured.TaskStatus; {
	case err != nil, outcome.Status == Completed, outcome.Status == Failed, outcome.Status == Canceled:
	case outcome.Status == "":
		err = a.refusal("getTask", reply)
	default:
		outcome.Status = Running
	}
	return outcome, err
}

// StopTask implements Backend. A task that has ended already stays as it ended.
func (a AgentCore) StopTask(ctx context.Context, session, task string) (Outcome, error) {
	_, refused := a.succeed(ctx, session, "stopTask", arguments{"taskId": task})
	outcome, err := a.Task(ctx, session, task)
	if err == nil && outcome.Status == Running {
		err = refused
	}
	return outcome, err
}

// Write implements Backend.
func (a AgentCore) Write(ctx context.Context, session string, files []File) error {
	content := make([]arguments, len(files))
	for i, file := range files {
		if content[i] = (arguments{"path": file.Path, "blob": file.Content}); len(file.Content) == 0 {
			content[i] = arguments{"path": file.Path, "text": ""}
		}
	}
	_, err := a.succeed(ctx, session, "writeFiles", arguments{"content": content})
	return err
}

// Read implements Backend.
func (a AgentCore) Read(ctx context.Context, session string, paths []string) (files []File, err error) {
	reply, err := a.succeed(ctx, session, "readFiles", arguments{"paths": paths})
	for _, block := range reply.Content {
		if resource := block.Resource; block.Type == "resource" {
			files = append(files, File{Path: pathOf(resource.URI), Content: append(resource.Blob, resource.Text...)})
		}
	}
	if err == nil && len(files) < len(paths) {
		err = a.refusal("readFiles", reply)
	}
	return files, err
}

// List implements Backend.
func (a AgentCore) List(ctx context.Context, session, directory string) (files []File, err error) {
	reply, err := a.succeed(ctx, session, "listFiles", arguments{"directoryPath": directory})
	for _, block := range reply.Content {
		if block.Type == "resource_link" {
			name := cmp.Or(block.Name, path.Base(pathOf(block.URI)))
			files = append(files, File{Path: path.Join(directory, name), Directory: strings.EqualFold(block.Description, "directory")})
		}
	}
	return files, err
}

// Remove implements Backend.
func (a AgentCore) Remove(ctx context.Context, session string, paths []string) error {
	_, err := a.succeed(ctx, session, "removeFiles", arguments{"paths": paths})
	return err
}

func pathOf(uri string) string {
	name := strings.TrimLeft(strings.TrimPrefix(uri, "file:"), "/")
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return path.Clean(name)
}
