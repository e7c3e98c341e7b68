// Package agent is the one tool loop. Each model call and each tool call in it is a recorded part of its node's step,
// so it resumes after a crash, and any tool may wait for a person.
package agent

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// Question is one call to the model.
type Question struct {
	Name    string
	Request *modelv1.ChatRequest
	// PromptAt is the position of the prompt among the request's messages.
	PromptAt int
	// MayTrim says that a request which is too long for the model is to be reported in the Reply, not as a failure.
	MayTrim bool
	// Check, if set, can fail the call, so that a retry of the node asks again.
	Check func(*modelv1.Message) error
}

// Reply is what the model said.
type Reply struct {
	Message *modelv1.Message
	Usage   *modelv1.Usage
	TooLong bool
}

// Loop is a conversation to carry on until the model answers.
type Loop struct {
	// Ask makes one recorded call.
	Ask func(s *engine.Step, q Question) (Reply, error)
	// Request has the settings, and the messages that are always sent first.
	Request *modelv1.ChatRequest
	// Past is earlier turns of the conversation, which begin with a user's.
	Past   []*modelv1.Message
	Prompt *modelv1.Message
	// Context goes before the prompt in each request, and is no part of the conversation that is remembered.
	Context string
	Tools   []Tool
	// XML calls tools through tags in the text. The system prompt must then hold XMLInstructions.
	XML       bool
	MaxRounds int
	// LastCall, if set, is what the model is told when the rounds have run out. It must then answer without tools.
	LastCall string
	// MaxResult is the most characters of a tool's result that the model is shown.
	MaxResult int
	// Act, if set, returns the step under which a tool runs, once its call is approved. Its error fails the node.
	Act func(s *engine.Step) (*engine.Step, error)
	// Screen, if set, sees each tool's result first, within that call's step.
	Screen func(s *engine.Step, result Result) (Result, error)

	// Calls, Usage and Said grow as the loop runs. Said holds the messages after the prompt.
	Calls []Call
	Usage *modelv1.Usage
	Said  []*modelv1.Message
	// Rounds counts the rounds of tool calls.
	Rounds int
	// Cited numbers the passages that the model is shown, in the order of the calls.
	Cited cite.Numbering

	asked int
	// forgotten is how many messages of Said no longer fit.
	forgotten int
}

// Run asks the model, and runs the tools that it calls, until it answers without any. It returns that answer.
func (l *Loop) Run(s *engine.Step) (string, error) {
	for {
		var check func(*modelv1.Message) error
		if l.Rounds >= l.MaxRounds && l.LastCall != "" {
			request := proto.CloneOf(l.Request)
			request.ToolChoice, l.Said = "none", append(l.Said, Text("user", l.LastCall))
			_, said, err := l.ask(s, request, nil)
			return TextOf(said), err
		} else if l.Rounds >= l.MaxRounds {
			check = func(said *modelv1.Message) error {
				if len(callsIn(l.read(said))) == 0 {
					return nil
				}
				return fault.Refused("ITERATION_LIMIT", "the model still asks for tools after %d rounds; raise max_iterations", l.MaxRounds)
			}
		}
		round, said, err := l.ask(s, l.Request, check)
		if err != nil {
			return "", err
		}
		calls := callsIn(said)
		if l.Said = append(l.Said, said); len(calls) == 0 {
			return TextOf(said), nil
		}
		results, err := l.runCalls(round, calls)
		if err != nil {
			return "", err
		}
		l.Said, l.Rounds = append(l.Said, results), l.Rounds+1
	}
}

// Correct tells the model what is wrong with its answer, and returns the one that it gives instead, without any tool.
func (l *Loop) Correct(s *engine.Step, objection, schemaJSON string, check func(text string) error) (string, error) {
	request := proto.CloneOf(l.Request)
	if request.OutputSchemaJson = schemaJSON; !l.XML && len(l.Tools) > 0 {
		request.ToolChoice = "none"
	}
	wrong := len(l.Said) - 1
	l.Said = append(l.Said, Text("user", objection))
	_, said, err := l.ask(s, request, func(said *modelv1.Message) error { return check(TextOf(l.read(said))) })
	if err != nil {
		return "", err
	}
	l.Said = append(l.Said[:wrong], Text("assistant", TextOf(said)))
	return TextOf(said), nil
}

// ask begins a round with a call to the model, and sends less for as long as the conversation is too long for it.
func (l *Loop) ask(s *engine.Step, settings *modelv1.ChatRequest, check func(*modelv1.Message) error) (*engine.Step, *modelv1.Message, error) {
	l.asked++
	round := s.Within(strconv.Itoa(l.asked))
	for name, try := "call", 2; ; name, try = "call-"+strconv.Itoa(try), try+1 {
		request := proto.CloneOf(settings)
		past, said := l.Past, l.Said[l.forgotten:]
		if l.XML {
			past, said = asXML(past), asXML(said)
		} else {
			for _, tool := range l.Tools {
				request.Tools = append(request.Tools, &modelv1.Tool{Name: tool.Name, Description: tool.Description, ParametersJson: tool.parametersJSON()})
			}
		}
		prompt := l.Prompt
		if l.Context != "" {
			prompt = Text("user", l.Context+"\n\n"+TextOf(prompt))
		}
		promptAt := len(request.GetMessages()) + len(past)
		request.Messages = slices.Concat(request.GetMessages(), past, []*modelv1.Message{prompt}, said)
		reply, err := l.Ask(round, Question{Name: name, Request: request, PromptAt: promptAt, MayTrim: len(l.Past) > 0 || l.trimmable() > 0, Check: check})
		if l.Usage = engine.AddUsage(l.Usage, reply.Usage); err != nil || !reply.TooLong {
			return round, l.read(reply.Message), err
		}
		l.trim()
	}
}

// trimmable is how many messages of Said may go: whole rounds, each a call and its results, but never the latest.
func (l *Loop) trimmable() int { return max(2*(l.Rounds-1)-l.forgotten, 0) }

// trim drops the older half of the earlier turns, or else of this turn's rounds.
func (l *Loop) trim() {
	if len(l.Past) == 0 {
		l.forgotten += (l.trimmable()/2 + 1) / 2 * 2
		return
	}
	l.Past = FromUser(l.Past[(len(l.Past)+1)/2:])
}

func (l *Loop) read(said *modelv1.Message) *modelv1.Message {
	if l.XML && said != nil {
		return l.fromXML(TextOf(said))
	}
	return said
}

// FromUser drops the messages before the first of a user, so that no result is left without its call.
func FromUser(messages []*modelv1.Message) []*modelv1.Message {
	if first := slices.IndexFunc(messages, func(m *modelv1.Message) bool { return m.GetRole() == "user" }); first >= 0 {
		return messages[first:]
	}
	return nil
}

// Text returns a message that is only text.
func Text(role, text string) *modelv1.Message {
	return &modelv1.Message{Role: role, Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: text}}}}
}

// TextOf returns the text of a message.
func TextOf(message *modelv1.Message) string {
	var text strings.Builder
	for _, part := range message.GetParts() {
		text.WriteString(part.GetText())
	}
	return text.String()
}

func callsIn(message *modelv1.Message) (calls []*modelv1.ToolCall) {
	for _, part := range message.GetParts() {
		if call := part.GetToolCall(); call != nil {
			calls = append(calls, call)
		}
	}
	return calls
}
