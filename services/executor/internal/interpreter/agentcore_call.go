package interpreter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

const reasonAgentCore = "AGENTCORE_ERROR"

var (
	agentCoreService = awsconn.Service{Host: "bedrock-agentcore", SigningName: "bedrock-agentcore", ID: "BEDROCK_AGENTCORE"}
	sessionID        = regexp.MustCompile(`^[0-9A-Za-z]{1,40}$`)
)

type arguments map[string]any

// result is all the events of one reply.
type result struct {
	IsError bool `json:"isError"`
	Content []struct {
		Type        string `json:"type"`
		Text        string `json:"text"`
		Name        string `json:"name"`
		URI         string `json:"uri"`
		Description string `json:"description"`
		Resource    struct {
			URI  string `json:"uri"`
			Text string `json:"text"`
			Blob []byte `json:"blob"`
		} `json:"resource"`
	} `json:"content"`
	Structured struct {
		Stdout     string `json:"stdout"`
		Stderr     string `json:"stderr"`
		ExitCode   int32  `json:"exitCode"`
		TaskID     string `json:"taskId"`
		TaskStatus string `json:"taskStatus"`
	} `json:"structuredContent"`
}

func (r *result) add(next result) {
	all, part := &r.Structured, next.Structured
	r.IsError, r.Content = r.IsError || next.IsError, append(r.Content, next.Content...)
	all.Stdout, all.Stderr, all.ExitCode = all.Stdout+part.Stdout, all.Stderr+part.Stderr, cmp.Or(part.ExitCode, all.ExitCode)
	all.TaskID, all.TaskStatus = cmp.Or(part.TaskID, all.TaskID), cmp.Or(part.TaskStatus, all.TaskStatus)
}

func (r *result) text() string {
	var text strings.Builder
	for _, block := range r.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}

func (r *result) outcome() Outcome {
	outcome := Outcome{Stdout: r.Structured.Stdout, Stderr: r.Structured.Stderr, ExitCode: r.Structured.ExitCode}
	if r.IsError && outcome.Stderr == "" {
		outcome.Stderr = r.text()
	}
	return outcome
}

func (a AgentCore) request(method, path string, body arguments) awsconn.Request {
	return awsconn.Request{Service: agentCoreService, Method: method, Path: "/code-interpreters/" + awsconn.Segment(cmp.Or(a.ID, "aws.codeinterpreter.v1")) + path, Body: body}
}

// invoke calls a tool and drains its reply.
func (a AgentCore) invoke(ctx context.Context, session, tool string, args arguments) (all result, err error) {
	if !sessionID.MatchString(session) {
		return all, fault.Refused(ReasonLost, "%s is not the id of an AgentCore session", fault.Quote(session))
	}
	request := a.request(http.MethodPost, "/tools/invoke", arguments{"name": tool, "arguments": args})
	request.Header = http.Header{"X-Amzn-Code-Interpreter-Session-Id": {session}}
	body, err := a.Client.Send(ctx, a.Transport, request)
	if err != nil {
		return all, a.failure(session, err)
	}
	defer body.Close()
	events := a.Client.Events(bufio.NewReader(egress.Capped(body, a.ReplyBytes)), a.ReplyBytes)
	for answered := false; ; {
		kind, payload, err := events.Next()
		if errors.Is(err, io.EOF) && answered {
			return all, nil
		}
		if err == nil && kind == "result" {
			var next result
			err, answered = json.Unmarshal(payload, &next, jsontext.AllowInvalidUTF8(true)), true
			all.add(next)
		}
		if err != nil {
			return all, a.failure(session, err)
		}
	}
}

// succeed is invoke for a tool whose own error is no result.
func (a AgentCore) succeed(ctx context.Context, session, tool string, args arguments) (result, error) {
	reply, err := a.invoke(ctx, session, tool, args)
	if err == nil && reply.IsError {
		err = a.refusal(tool, reply)
	}
	return reply, err
}

func (a AgentCore) refusal(tool string, reply result) error {
	return fault.Refused(reasonAgentCore, "AgentCore's %s failed: %s", tool, fault.Clip(a.Client.Redact(cmp.Or(reply.text(), reply.Structured.Stderr, "it gave no reason")), 500))
}

// failure is never an outage of the platform, which a run would wait out and so run the code again.
func (a AgentCore) failure(session string, err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*awsconn.Error](err); ok && session != "" && isLoss(refusal) {
		return fault.Refused(ReasonLost, "the AgentCore session %s has expired or was stopped, and its variables and files are gone: %s", fault.Quote(session), fault.Clip(refusal.Message, 300))
	}
	return fault.Refused(reasonAgentCore, "AgentCore Code Interpreter failed: %s", fault.Clip(a.Client.Redact(err.Error()), 500))
}

// isLoss has to read a message, since a session that has ended shares its code with bad arguments.
func isLoss(refusal *awsconn.Error) bool {
	message := strings.ToLower(refusal.Message)
	ended := strings.Contains(message, "not active") || strings.Contains(message, "terminated")
	return refusal.Code == "ResourceNotFoundException" || ended && (refusal.Code == "ValidationException" || refusal.Code == "ConflictException")
}
