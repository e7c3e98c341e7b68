package kinds

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	reasonBadOutput = engine.ReasonBadOutput
	// mostFalseStarts bounds the search for JSON in prose.
	mostFalseStarts = 200
)

func (d *Deps) model(s *engine.Step) (engine.Result, error) {
	q, err := modelQuestion(s, s.Node.Spec.GetModel())
	if err != nil {
		return engine.Result{}, err
	}
	if s.Node.Schema == nil {
		q.streams = true
		said, err := d.ask(s, q)
		return engine.Result{Value: said.text, Keys: answerKeys(said), OutputKeys: []string{"response"}}, err
	}
	q.read = func(said answer) (value.Value, error) { return structured(s, said.text) }
	said, err := d.ask(s, q)
	if missed := s.FailureOf(err); missed != nil && missed.Reason == reasonBadOutput {
		q.name = "repair"
		q.request.Messages = append(q.request.Messages, agent.Text("assistant", said.text), agent.Text("user", repairRequest(missed)))
		spent := said.usage
		said, err = d.ask(s, q)
		said.usage = engine.AddUsage(spent, said.usage)
	}
	keys := answerKeys(said).Set("response", said.text)
	addAnswerFields(s, keys, said.read)
	return engine.Result{Value: said.read, Keys: keys}, err
}

func repairRequest(miss error) string {
	return "That cannot be used, because " + miss.Error() + ". Answer again, with the corrected JSON alone."
}

// addAnswerFields makes the fields of a structured answer keys of its node.
func addAnswerFields(s *engine.Step, keys *value.Object, answer value.Value) {
	fields, _ := answer.(*value.Object)
	for name, v := range fields.All() {
		if slices.Contains(s.Node.Schema.Fields(), name) {
			keys.Set(name, v)
		}
	}
}

func answerKeys(said answer) *value.Object {
	return value.NewObject(2).Set("usage", usageValue(said.usage)).Set("finish_reason", said.finish)
}

// modelQuestion is the request that the fields of model make. The instructions follow the system prompt.
func modelQuestion(s *engine.Step, spec *flowv1.Model, instructions ...string) (question, error) {
	request := chatRequest(s, spec.GetModel())
	request.MaxTokens, request.Temperature, request.OptionsJson = spec.MaxTokens, spec.Temperature, spec.GetOptions()
	request.ReasoningEffort, request.TopP, request.Stop = spec.GetReasoningEffort(), spec.TopP, spec.GetStop()
	system, err := s.Text("system_prompt")
	if s.Node.Schema != nil {
		// Not every server honours the schema in the request.
		request.OutputSchemaJson = s.Node.Schema.JSON
		instructions = append(instructions, "Answer with JSON alone, which must fit this JSON Schema:\n"+s.Node.Schema.JSON)
	}
	parts := slices.DeleteFunc(append([]string{system}, instructions...), func(part string) bool { return part == "" })
	if system = strings.Join(parts, "\n\n"); system != "" {
		request.Messages = append(request.Messages, agent.Text("system", system))
	}
	add := func(role, field string) {
		text, failed := s.Text(field)
		request.Messages, err = append(request.Messages, agent.Text(role, text)), cmp.Or(err, failed)
	}
	for i, turn := range spec.GetMessages() {
		add(turn.GetRole(), "messages."+strconv.Itoa(i)+".text")
	}
	history, unreadable := earlierTurns(s)
	request.Messages, err = append(request.Messages, history...), cmp.Or(err, unreadable)
	add("user", "prompt")
	files, failed := fileIDs(s)
	return question{request: request, files: files, filesAt: len(request.GetMessages()) - 1, allowTruncated: spec.GetAllowTruncated()}, cmp.Or(err, failed)
}

// earlierTurns reads the field history. It leaves out messages without text, such as those of tool calls.
func earlierTurns(s *engine.Step) (turns []*modelv1.Message, _ error) {
	history, err := s.Eval("history")
	for i, turn := range listOf(history) {
		role, text := value.Text(value.Field(turn, "role")), value.Text(value.Field(turn, "text"))
		if !slices.Contains([]string{"user", "assistant", "system", "tool"}, role) {
			return nil, fault.Invalid("INVALID_INPUT", "history: item %d is not a message such as {role: user, text: Hello}", i)
		}
		if text != "" && role != "tool" {
			turns = append(turns, agent.Text(role, text))
		}
	}
	return turns, err
}

// fileIDs reads the field files: a file reference or an id, or a list of them.
func fileIDs(s *engine.Step) ([]string, error) {
	if !s.Has("files") {
		return nil, nil
	}
	v, err := required(s, "files")
	if err != nil {
		return nil, err
	}
	return idsOfFiles(v)
}

func idsOfFiles(v value.Value) ([]string, error) {
	list := listOf(v)
	ids := make([]string, len(list))
	for i, file := range list {
		if id, ok := value.Lookup(file, []string{"file_id"}); ok {
			file = id
		}
		if ids[i], _ = file.(string); ids[i] == "" {
			return nil, fault.Invalid("INVALID_INPUT", "files: %s is not a file, such as one of run.files", fault.Quote(value.Text(file)))
		}
	}
	return ids, nil
}

// structured returns the first JSON value in an answer that fits the node's schema.
func structured(s *engine.Step, text string) (value.Value, error) {
	var miss error
	for candidate := range jsonIn(s, withoutThoughts(text)) {
		err := s.Node.Schema.Validate(candidate)
		if err == nil {
			return candidate, nil
		}
		// An object is the likelier try than a bracket in the prose before it.
		if _, isObject := candidate.(*value.Object); isObject || miss == nil {
			miss = err
		}
	}
	return nil, fault.Refused(reasonBadOutput, "the answer does not fit the schema: %v", cmp.Or(miss, errors.New("it holds no JSON")))
}

// withoutThoughts drops the reasoning that some models write before their answer.
func withoutThoughts(text string) string {
	text = strings.TrimSpace(text)
	if _, after, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(text, "<think>") {
		return strings.TrimSpace(after)
	}
	return text
}

// jsonIn yields text as a value if it is JSON, and otherwise the objects and lists that stand in it.
func jsonIn(s *engine.Step, text string) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		rest, limits := []byte(text), s.Limits().Values()
		if whole, err := limits.Parse(rest); err == nil {
			yield(whole)
			return
		}
		for range mostFalseStarts {
			start := slices.IndexFunc(rest, func(b byte) bool { return b == '{' || b == '[' })
			if start < 0 {
				return
			}
			v, after, err := limits.ParsePrefix(rest[start:])
			if err != nil {
				after = rest[start+1:]
			} else if !yield(v) {
				return
			}
			rest = after
		}
	}
}
