package mcp

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	reasonNoFlow = "FLOW_NOT_FOUND"
	// metaPrefix begins Headrace's keys in _meta.
	metaPrefix = "dev.headrace/"
	// hangUpCancels is the first revision of MCP in which closing the stream is how a call is cancelled.
	hangUpCancels = "2026-07-28"
)

// call answers tools/call. Notifications must be sent in the SDK's context, by which it finds their stream.
func (e *exchange) call(notifying context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	arguments, err := argumentsIn(req.Params)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	if name := req.Params.Name; name == getRun || name == cancelRun {
		return e.callOnRun(name, arguments), nil
	}
	signature, err := e.find(req.Params.Name)
	if err != nil {
		if s := wire.Public(e.ctx, e.Log, err); s.Code() == codes.NotFound || s.Code() == codes.PermissionDenied {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown tool " + fault.Quote(req.Params.Name) + ": " + s.Message()}
		}
		return e.failure(err, nil), nil
	}
	call, err := e.callOf(signature, arguments, req.Params.Meta)
	if err != nil {
		return e.failure(err, nil), nil
	}
	started, err := e.Flows.Start(e.ctx, call)
	if err != nil {
		return e.failure(err, nil), nil
	}
	id := started.GetId()
	e.reply.stayOpen()
	n := &notifier{ctx: notifying, session: req.Session, token: req.Params.GetProgressToken()}
	n.progress("the run " + id + " has started")
	run, err := e.Flows.Follow(e.ctx, id, n.visit)
	if err != nil && e.ctx.Err() != nil && call.Key == "" && e.header.Get("Mcp-Protocol-Version") >= hangUpCancels {
		e.Flows.Abandon(e.ctx, id)
	}
	return e.result(id, run, err), nil
}

func argumentsIn(params *sdk.CallToolParamsRaw) (*value.Object, error) {
	if text := strings.TrimSpace(string(params.Arguments)); text == "" || text == "null" {
		return value.NewObject(0), nil
	}
	parsed, err := value.Parse(params.Arguments)
	if err != nil {
		return nil, wire.Invalid("the arguments cannot be read: %v", err)
	}
	arguments, ok := parsed.(*value.Object)
	if !ok {
		return nil, wire.Invalid("the arguments must be an object")
	}
	return arguments, nil
}

func (e *exchange) callOf(s *registryv1.Signature, arguments *value.Object, meta sdk.Meta) (flows.Call, error) {
	call := flows.Call{Flow: s.GetName(), Input: arguments}
	for name, into := range map[string]*string{"session_id": &call.Session, "idempotency_key": &call.Key} {
		var ok bool
		if *into, ok = meta[metaPrefix+name].(string); !ok && meta[metaPrefix+name] != nil {
			return call, wire.Invalid("_meta: %s must be a text", metaPrefix+name)
		}
	}
	if call.Session = cmp.Or(call.Session, e.header.Get(flows.SessionHeader)); !utf8.ValidString(call.Session) {
		return call, wire.Invalid("%s is not valid UTF-8", flows.SessionHeader)
	}
	if _, wrapped := argumentsOf(s); !wrapped {
		return call, nil
	}
	for name := range arguments.All() {
		if name != wrapper {
			return call, fault.Invalid("INVALID_INPUT", "there is no argument %s; this tool takes only %q", fault.Quote(name), wrapper)
		}
	}
	call.Input = value.Field(arguments, wrapper)
	return call, nil
}

func (e *exchange) callOnRun(tool string, arguments *value.Object) *sdk.CallToolResult {
	id, _ := value.Field(arguments, "run_id").(string)
	if id == "" {
		return e.failure(wire.Invalid("run_id is required"), nil)
	}
	if tool == getRun {
		e.reply.stayOpen()
		run, err := e.Flows.Follow(e.ctx, id, nil)
		return e.result(id, run, err)
	}
	run, err := e.Flows.Runs.CancelRun(e.ctx, &executorv1.CancelRunRequest{Id: id})
	if err != nil {
		return e.failure(err, nil)
	}
	text := "the run " + id + " is " + strings.ToLower(run.GetState().String())
	return &sdk.CallToolResult{Meta: metaOf(id, run), Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// notifier tells the caller what a run does. A notification that cannot be sent is no reason to stop.
type notifier struct {
	ctx     context.Context
	session *sdk.ServerSession
	// token is nil if the caller wants no progress.
	token any
	count int
}

func (n *notifier) progress(message string) {
	if n.token != nil {
		n.count++
		_ = n.session.NotifyProgress(n.ctx, &sdk.ProgressNotificationParams{ProgressToken: n.token, Progress: float64(n.count), Message: message})
	}
}

func (n *notifier) visit(event *executorv1.Event) {
	if reply := event.GetReply(); reply != nil {
		n.progress(reply.GetText())
		_ = n.session.Log(n.ctx, &sdk.LoggingMessageParams{Level: "info", Logger: reply.GetNode(), Data: reply.GetText()}) //nolint:staticcheck // Clients of earlier revisions still use logging.
	} else if step := event.GetStep(); step != nil {
		n.progress(step.GetId() + ": " + strings.ToLower(step.GetState().String()))
	}
}
