package rehearsal

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
)

const reasonOffline = "OFFLINE"

// staysInside reports whether an effect needs nothing but the throwaway platform. One that is not listed here does not.
func (t *take) staysInside(s *engine.Step, name string) bool {
	spec := s.Node.Spec
	if check, ok := s.Request().(*guardrailv1.CheckRequest); ok {
		return isLocal(check)
	}
	switch kind := s.Node.Kind; {
	case asksModel(s) || s.Node.Links["connection"] != nil:
		return false
	case strings.HasSuffix(name, "-memory"):
		store := spec.GetAgent().GetMemory().GetStore() + spec.GetMemory().GetSettings().GetStore()
		return store == "" || store == "default" || store == "buffer"
	case kind == kindRetrieve:
		return t.Bases[baseOf(s)] && keywordsOnly(s)
	case kind == "ingest":
		return keywordsOnly(s)
	case kind == "code":
		return !spec.GetCode().GetNetwork() && len(spec.GetCode().GetDependencies()) == 0
	default:
		return kind == "sql" || kind == "csv_agent" || kind == "sql_agent" || kind == "load_document"
	}
}

func baseOf(s *engine.Step) string {
	name, _ := flow.SplitRef(s.Node.Spec.GetRetrieve().GetKnowledgeBase() + s.Node.Spec.GetIngest().GetKnowledgeBase())
	return name
}

func keywordsOnly(s *engine.Step) bool {
	linked := s.Node.Links["knowledge_base"]
	if linked == nil {
		return true
	}
	base := linked.Document.GetKnowledgeBase()
	return base.GetEmbeddingModel()+base.GetReranker()+base.GetStore().GetConnection() == ""
}

// isLocal reports whether a check has only rules that the guardrail service applies by itself.
func isLocal(check *guardrailv1.CheckRequest) bool {
	outside := func(rule *flowv1.GuardrailRule) bool {
		if pii := rule.GetPii(); pii != nil {
			return pii.GetModel()+pii.GetAnalyzer() != "" || slices.Contains(pii.GetEntities(), "PERSON") || slices.Contains(pii.GetEntities(), "LOCATION")
		}
		if injection := rule.GetPromptInjection(); injection != nil {
			return injection.GetModel() != ""
		}
		return rule.GetSecrets() == nil && rule.GetWords() == nil && rule.GetRegex() == nil
	}
	return !slices.ContainsFunc(check.GetPinned().GetPolicies(), func(policy *guardrailv1.PinnedPolicy) bool {
		return strings.HasSuffix(policy.GetName(), "#BEDROCK") || slices.ContainsFunc(policy.GetDefinition().GetRules(), outside)
	})
}

// deps returns the real ones, with a model that gives the take's replies.
func (t *take) deps() *kinds.Deps {
	deps := t.Deps()
	deps.Models, deps.Files, deps.Lookup = models{deps.Models, t}, files{deps.Files, t}, anyIdentity{deps.Lookup}
	if !t.live {
		deps.Transport = noNetwork{}
	}
	return deps
}

// noNetwork stops the effects that read a stored file or a URL, as their values decide.
type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, fault.Refused(reasonOffline, "a test has no network without --live")
}

// anyIdentity lets an agent's tools act as whoever runs the test, since no key exists there.
type anyIdentity struct{ registryv1.LookupServiceClient }

func (anyIdentity) GetIdentity(ctx context.Context, _ *registryv1.GetIdentityRequest, _ ...grpc.CallOption) (*registryv1.Key, error) {
	p := auth.From(ctx)
	return &registryv1.Key{Workspace: p.Workspace, Role: p.Role, Name: p.Key}, nil
}

// files spares a stand-in for a model the attachments, which a recording does not hold.
type files struct {
	kinds.Files
	take *take
}

func (f files) Attachment(ctx context.Context, id string, limit int) (*modelv1.Attachment, error) {
	if f.take.reply != nil {
		return &modelv1.Attachment{}, nil
	}
	return f.Files.Attachment(ctx, id, limit)
}

type models struct {
	modelv1.ModelServiceClient
	take *take
}

func (m models) Chat(ctx context.Context, request *modelv1.ChatRequest, options ...grpc.CallOption) (grpc.ServerStreamingClient[modelv1.ChatChunk], error) {
	given := m.take.reply
	if given == nil {
		return m.ModelServiceClient.Chat(ctx, request, options...)
	}
	finish := &modelv1.Finish{Reason: "stop", Usage: given.Usage, Message: agent.Text("assistant", given.Reply.Text)}
	for i, call := range given.Reply.ToolCalls {
		call = proto.CloneOf(call)
		call.Id, finish.Reason = "call_"+strconv.Itoa(len(request.GetMessages()))+"_"+strconv.Itoa(i), "tool_calls"
		finish.Message.Parts = append(finish.Message.Parts, &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: call}})
	}
	if given.Reply.Finish != "" {
		finish.Reason = given.Reply.Finish
	}
	said := &chunks{left: []*modelv1.ChatChunk{{Content: &modelv1.ChatChunk_Finish{Finish: finish}}}}
	if !request.GetWhole() {
		said.left = slices.Insert(said.left, 0, &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Text{Text: given.Reply.Text}})
	}
	return said, nil
}

type chunks struct {
	grpc.ClientStream
	left []*modelv1.ChatChunk
}

func (c *chunks) Recv() (*modelv1.ChatChunk, error) {
	if len(c.left) == 0 {
		return nil, io.EOF
	}
	next := c.left[0]
	c.left = c.left[1:]
	return next, nil
}
