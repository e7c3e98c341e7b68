package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	// callsAtOnce bounds the calls of one round that run side by side, and mostCalls those that run at all.
	callsAtOnce = 16
	mostCalls   = 128
)

// Tool is something that the model may call.
type Tool struct {
	Name, Description string
	// Parameters is nil if it takes none. Arguments that it does not name are dropped, unless Open is set.
	Parameters *schema.Schema
	Open       bool
	// RequiresApproval has a person approve each call, within ExpiresAfter unless that is zero.
	RequiresApproval bool
	ExpiresAfter     time.Duration
	// Quotes says that the model is shown the passages in a result's Sources, in place of its Text.
	Quotes bool
	// Run gets a step of its own. A failure or a fault goes back to the model.
	Run func(s *engine.Step, arguments *value.Object) (Result, error)
}

// Result is what a call gave.
type Result struct {
	// Text is for the model, and says why if the call failed.
	Text   string
	Failed bool
	// Data is kept for the node, and the model does not see it.
	Data value.Value
	// Sources are what Text rests on. Its citations of them get the agent's own numbers.
	Sources []value.Value
}

// Call is a call that has been made.
type Call struct {
	Name string
	// Arguments is what the tool got, or what the model wrote if that was refused.
	Arguments value.Value
	Result
}

func (t Tool) parametersJSON() string {
	if t.Parameters == nil {
		return ""
	}
	return t.Parameters.JSON
}

// runCalls runs one round's calls side by side, and returns the message with their results.
func (l *Loop) runCalls(round *engine.Step, asked []*modelv1.ToolCall) (*modelv1.Message, error) {
	calls, quotes := make([]Call, len(asked)), make([]bool, len(asked))
	err := round.Each(len(asked), callsAtOnce, func(s *engine.Step, i int) error {
		tool, arguments, objection := l.admit(s, asked[i], i)
		if objection != "" {
			calls[i] = Call{asked[i].GetName(), asked[i].GetArgumentsJson(), Result{Text: objection, Failed: true}}
			return nil
		}
		recorded, err := s.Once(func() (value.Value, error) {
			result, err := l.observed(s, tool, arguments)
			return []value.Value{cut(result.Text, l.MaxResult), result.Failed, result.Data, result.Sources}, err
		})
		if fields, ok := recorded.([]value.Value); ok {
			sources, _ := fields[3].([]value.Value)
			calls[i], quotes[i] = Call{tool.Name, arguments, Result{value.Text(fields[0]), fields[1] == true, fields[2], sources}}, tool.Quotes
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	results := &modelv1.Message{Role: "tool"}
	for i := range calls {
		call := &calls[i]
		if quotes[i] && !call.Failed {
			call.Text = cut(l.Cited.Show(call.Sources), l.MaxResult)
		} else {
			call.Text = l.Cited.Adopt(call.Sources, call.Text)
		}
		result := &modelv1.ToolResult{CallId: asked[i].GetId(), Text: call.Text, Failed: call.Failed}
		results.Parts = append(results.Parts, &modelv1.Part{Content: &modelv1.Part_ToolResult{ToolResult: result}})
	}
	l.Calls = append(l.Calls, calls...)
	return results, nil
}

// admit finds a call's tool and checks its arguments, or tells the model what is wrong.
func (l *Loop) admit(s *engine.Step, call *modelv1.ToolCall, position int) (tool Tool, arguments *value.Object, objection string) {
	i := slices.IndexFunc(l.Tools, func(t Tool) bool { return t.Name == call.GetName() })
	if i < 0 {
		var names []string
		for _, t := range l.Tools {
			names = append(names, t.Name)
		}
		return tool, nil, "Error: there is no tool " + fault.Quote(call.GetName()) + suggest.HintOrList(call.GetName(), names)
	}
	if position >= mostCalls {
		return tool, nil, fmt.Sprintf("Error: only the first %d calls of a turn are run", mostCalls)
	}
	tool, arguments = l.Tools[i], &value.Object{}
	written, err := s.Limits().Values().Parse([]byte(cmp.Or(strings.TrimSpace(call.GetArgumentsJson()), "{}")))
	given, isObject := written.(*value.Object)
	if err != nil {
		return tool, nil, fmt.Sprintf("Error: the arguments are not JSON: %v", err)
	} else if !isObject && written != nil {
		return tool, nil, "Error: the arguments must be a JSON object, not a value of the type " + value.TypeName(written)
	}
	if tool.Parameters == nil {
		return tool, arguments, ""
	}
	declared := tool.Parameters.Fields()
	for name, v := range given.All() {
		if tool.Open || slices.Contains(declared, name) {
			arguments.Set(name, v)
		}
	}
	if !tool.Open { // An MCP server applies its own defaults, which need not fit its schema.
		arguments = tool.Parameters.Fill(arguments).(*value.Object)
	}
	if err := tool.Parameters.Validate(arguments); err != nil {
		return tool, nil, fmt.Sprintf("Error: the arguments do not fit the tool's parameters: %v", err)
	}
	return tool, arguments, ""
}

// permit has a call approved, if its tool needs that. It returns the step to run it under, or else nil and what the model is told.
func (l *Loop) permit(s *engine.Step, tool Tool, arguments *value.Object) (*engine.Step, Result, error) {
	if tool.RequiresApproval {
		question := fmt.Sprintf("Allow %s to call %s with %s?", s.Node, tool.Name, value.JSON(arguments))
		decision, err := s.Ask("(approval)", engine.Question{Message: question, ExpiresAfter: tool.ExpiresAfter, Tool: tool.Name})
		switch state := decision.GetState(); {
		case err != nil:
			return nil, Result{}, err
		case state == executorv1.Approval_EXPIRED:
			return nil, Result{Text: "Not run: nobody approved this call in time.", Failed: true}, nil
		case state != executorv1.Approval_APPROVED:
			return nil, Result{Text: strings.TrimSuffix("Not run: a person rejected this call. Their note: "+decision.GetNote(), " Their note: "), Failed: true}, nil
		}
	}
	if l.Act == nil {
		return s, Result{}, nil
	}
	acting, err := l.Act(s)
	return acting, Result{}, err
}

// Use makes a call that the model did not ask for, and so returns its failure as an error.
func (l *Loop) Use(s *engine.Step, tool Tool, arguments *value.Object) (Result, error) {
	acting, refusal, err := l.permit(s, tool, arguments)
	if acting == nil || err != nil {
		return l.screen(s, refusal, err)
	}
	result, err := tool.Run(acting, arguments)
	return l.screen(s, result, err)
}

// call runs a tool with exactly the arguments that the approver saw.
func (l *Loop) call(s *engine.Step, tool Tool, arguments *value.Object) (Result, error) {
	acting, refusal, err := l.permit(s, tool, arguments)
	if acting == nil || err != nil {
		return l.screen(s, refusal, err)
	}
	result, err := tool.Run(acting, arguments)
	if failure := s.FailureOf(err); failure != nil {
		// A model that is told of a failure may well call again, which the agent's own at_most_once forbids.
		if failure.Reason == engine.ReasonInterrupted && s.AtMostOnce() {
			return Result{}, err
		}
		result, err = Result{Text: "Error: " + failure.Reason + ": " + failure.Message, Failed: true}, nil
	} else if reason := fault.Reason(err); reason != "" && s.Context().Err() == nil {
		result, err = Result{Text: "Error: " + reason + ": " + err.Error(), Failed: true}, nil
	}
	return l.screen(s, result, err)
}

func (l *Loop) screen(s *engine.Step, result Result, err error) (Result, error) {
	if err != nil || l.Screen == nil {
		return result, err
	}
	return l.Screen(s, result)
}

// cut keeps the first limit characters of text, and says what it left out.
func cut(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return fmt.Sprintf("%s\n[cut: %d more characters]", text[:at], utf8.RuneCountInString(text[at:]))
		}
	}
	return text
}
