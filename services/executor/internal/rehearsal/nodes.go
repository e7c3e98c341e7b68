package rehearsal

import (
	"cmp"
	"strconv"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// step is a node's run, with what is needed to describe it.
type step struct {
	flowtest.Step
	attempts int
	// asked is the parts of its last request to a model.
	asked []string
}

// standingIn returns a kind that notes each run, and gives way to the node's stand-in.
func (t *take) standingIn(kind engine.Kind) engine.Kind {
	return func(s *engine.Step) (engine.Result, error) {
		t.noteStart(s)
		script := t.turn.StandIns.Of(pathOf(s))
		// A retrieve node makes its passages into keys and sources itself, and a reply is for the call to the model.
		if next, _, ok := script.Peek(); !ok || next.Reply != nil || s.Node.Kind == kindRetrieve && next.Output != nil {
			return kind(s)
		}
		standIn, _, _ := script.Take()
		if t.outcome.Usage = engine.AddUsage(t.outcome.Usage, standIn.Usage); standIn.Failure != nil {
			return engine.Result{}, &engine.Failure{Reason: standIn.Failure.Reason, Message: standIn.Failure.Message}
		}
		return resultOf(s, standIn), nil
	}
}

// resultOf gives a stand-in's output the keys under which the node's kind offers it too.
func resultOf(s *engine.Step, standIn flowtest.StandIn) engine.Result {
	result, keys := s.Pass(standIn.Port), &value.Object{}
	if standIn.Output != nil {
		result = engine.Result{Value: *standIn.Output, Port: standIn.Port}
	}
	if fields, ok := result.Value.(*value.Object); ok && s.Node.Schema != nil && standIn.Output != nil {
		keys = fields.Clone()
	}
	switch s.Node.Kind {
	case "http":
		keys.Set("status", value.Int(200))
	case "sql":
		keys.Set("rows", result.Value)
	case "code":
		keys.Set("value", result.Value).Set("result", value.Text(result.Value))
	case "mcp":
		keys.Set("text", value.Text(result.Value)).Set("tools", result.Value).Set("url", "")
	case "memory":
		keys.Set("messages", result.Value)
	case "web_search", "loop", "iteration":
		keys.Set("results", result.Value)
	case "router":
		keys.Set("route", standIn.Port)
	case "model", "agent", "supervisor", "sql_agent", "csv_agent":
		keys.Set("response", value.Text(result.Value))
	}
	for name, v := range standIn.Keys.All() {
		keys.Set(name, v)
	}
	if result.Keys = keys; s.Node.Kind == "loop" {
		result.Port = cmp.Or(result.Port, "done")
	}
	return result
}

// passages completes what a test gives a retrieve node.
func passages(output value.Value) value.Value {
	list := append([]value.Value{}, listOf(output)...)
	for i, item := range list {
		passage := value.NewObject(4).Set("text", value.Text(item)).Set("score", value.Int(1)).
			Set("document_id", "document-"+strconv.Itoa(i+1)).Set("metadata", &value.Object{})
		given, _ := item.(*value.Object)
		for name, v := range given.All() {
			passage.Set(name, v)
		}
		list[i] = passage
	}
	return list
}

func (t *take) noteStart(s *engine.Step) {
	noted := t.steps[s.ID()]
	if noted == nil {
		path := s.Path()
		noted = &step{Step: flowtest.Step{Path: pathOf(s), Name: s.Node.Name, Values: &value.Object{}}}
		noted.Inner = len(s.Place()) > 1 || t.inner[strings.Join(path[:len(path)-1], "/")]
		noted.Values.Set("input", s.Arrived()).Set("output", nil).Set("port", nil).Set("error", nil)
		arguments, _ := s.Read(&expr.Ref{Source: expr.Local, Key: "args"})
		if s.Node.Kind == "mcp" && arguments == nil && len(s.Place()) > 1 && s.Has("tool") {
			arguments = s.Arrived()
		}
		if !strings.Contains(s.ID(), "/(retrievers)/") { // No model asked for those.
			noted.Arguments, _ = arguments.(*value.Object)
		}
		if len(s.Node.Ports) > 0 {
			noted.Values.Set("port", s.Node.Ports[0])
		}
		t.steps[s.ID()], t.inner[noted.Path], t.outcome.Steps = noted, noted.Inner, append(t.outcome.Steps, &noted.Step)
	}
	noted.attempts++
	noted.Values.Set("attempts", value.Int(noted.attempts))
}

// noteEnds takes the nodes' values from the journal, which has them as on_error left them.
func (t *take) noteEnds(events []*journal.Event) {
	parse := func(payload *journal.Payload) value.Value {
		v, _ := value.Parse(payload.GetJson()) // Null if there is none.
		return v
	}
	for _, event := range events {
		if set := event.GetVariablesSet(); set != nil && set.GetFlow() == t.flow.Name {
			values, _ := parse(set.GetValues()).(*value.Object)
			t.variables.set(engine.Session{Flow: t.flow.Name, Defaults: t.flow.SessionDefaults}, values, set.GetAppend())
		}
		ended, noted := event.GetNodeEnded(), t.steps[event.GetStep()]
		if ended == nil || noted == nil {
			continue
		}
		output := value.Field(noted.Values, "input")
		if given := cmp.Or(ended.GetSplit(), ended.GetOutput()); given != nil {
			output = parse(given)
		}
		if noted.Values.Set("error", nil); ended.GetFailure() != nil {
			noted.Values.Set("error", ended.GetFailure().GetError().GetMessage())
		}
		if state := ended.GetState(); state != executorv1.Step_SUCCEEDED && state != executorv1.Step_HANDLED {
			noted.Values.Set("port", nil)
			continue
		}
		keys, _ := parse(ended.GetKeys()).(*value.Object)
		for name, v := range keys.All() {
			noted.Values.Set(name, v)
		}
		for _, name := range append(ended.GetOutputKeys(), "output") {
			noted.Values.Set(name, output)
		}
		if ended.GetPort() != "" {
			noted.Values.Set("port", ended.GetPort())
		}
	}
	t.outcome.Variables = t.variables[sessionKey{t.flow.Name, t.id}]
}
