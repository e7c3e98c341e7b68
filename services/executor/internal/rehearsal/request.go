package rehearsal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func asksModel(s *engine.Step) bool {
	_, ok := s.Request().(*modelv1.ChatRequest)
	return ok
}

// describe returns what a call sends, as lines that make a useful diff. It leaves out what a connection adds.
func (t *take) describe(s *engine.Step, name string) string {
	var parts lines
	noted := t.steps[s.NodeID()]
	switch request := s.Request().(type) {
	case *modelv1.ChatRequest:
		parts.addChat(request)
		noted.Values.Set("request", parts.String())
		// Each round of an agent sends the whole conversation again, so only what is new is kept.
		same := 0
		for same < min(len(parts), len(noted.asked)) && parts[same] == noted.asked[same] {
			same++
		}
		noted.asked = parts
		return parts[same:].String()
	case *guardrailv1.CheckRequest:
		for _, policy := range request.GetPinned().GetPolicies() {
			parts.add("policy", strings.TrimSuffix(policy.GetName()+" "+asJSON(policy.GetDefinition()), " {}"))
		}
		parts.add("context", request.GetContext())
		parts.add(request.GetApplyTo(), request.GetText())
	default:
		if name == "call" || name == "score" || s.Node.Kind == "memory" {
			parts.addFields(s)
			noted.Values.Set("request", parts.String())
		}
	}
	return parts.String()
}

type lines []string

// String drops space at the ends of lines, which editors do to a file too.
func (l lines) String() string {
	all := strings.Split(strings.Join(l, "\n"), "\n")
	for i := range all {
		all[i] = strings.TrimRight(all[i], " \t\r")
	}
	return strings.TrimSpace(strings.Join(all, "\n"))
}

func (l *lines) add(label, text string) {
	if text != "" && text != "{}" {
		*l = append(*l, label+": "+text)
	}
}

func asJSON(message proto.Message) string {
	if !message.ProtoReflect().IsValid() {
		return "{}"
	}
	encoded, _ := apijson.Marshal(message) // These messages hold nothing that could fail it.
	return string(encoded)
}

func (l *lines) addChat(request *modelv1.ChatRequest) {
	l.add("model", request.GetModel())
	if request.Temperature != nil {
		l.add("temperature", fmt.Sprint(request.GetTemperature()))
	}
	if request.TopP != nil {
		l.add("top_p", fmt.Sprint(request.GetTopP()))
	}
	if request.MaxTokens != nil {
		l.add("max_tokens", fmt.Sprint(request.GetMaxTokens()))
	}
	l.add("reasoning_effort", request.GetReasoningEffort())
	l.add("stop", strings.Join(request.GetStop(), ", "))
	l.add("options", request.GetOptionsJson())
	for _, tool := range request.GetTools() {
		l.add("tool "+tool.GetName(), tool.GetDescription()+" "+tool.GetParametersJson())
	}
	for _, message := range request.GetMessages() {
		for _, part := range message.GetParts() {
			l.add(message.GetRole(), part.GetText())
			l.add("result", part.GetToolResult().GetText())
			if call := part.GetToolCall(); call != nil {
				l.add("call", call.GetName()+" "+canonical(call.GetArgumentsJson()))
			}
		}
	}
}

func canonical(json string) string {
	if v, err := value.Parse([]byte(json)); err == nil {
		return value.Text(v)
	}
	return json
}

// addFields describes the call of any kind by the node's fields, as they evaluate.
func (l *lines) addFields(s *engine.Step) {
	spec := s.Node.Spec.ProtoReflect()
	kind := spec.Get(spec.Descriptor().Fields().ByName(protoreflect.Name(s.Node.Kind))).Message()
	// These take no references, and say what is asked of whom.
	for _, name := range []protoreflect.Name{"connection", "model", "knowledge_base", "operation", "method", "language", "source", "statement", "top_k", "min_score"} {
		if field := kind.Descriptor().Fields().ByName(name); field != nil && kind.Has(field) && !s.Has(string(name)) {
			l.add(string(name), kind.Get(field).String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Node.Fields)) {
		v, err := s.Eval(name)
		if err != nil {
			v = "(" + err.Error() + ")"
		} else if v != nil && flowtest.NamesSecret(name) {
			v = flowtest.Redacted
		}
		l.add(name, value.Text((&flowtest.Secrets{}).Remove(v)))
	}
}
