package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func start(s *engine.Step) (engine.Result, error) {
	return s.Pass(""), nil
}

func (d *Deps) output(s *engine.Step) (engine.Result, error) {
	switch spec := s.Node.Spec.GetOutput(); spec.GetAction() {
	case "response":
		return d.respond(s, spec.GetModel())
	case "error":
		handled, _ := s.Text("error")
		text, err := textOr(s, "message", cmp.Or(handled, value.Text(s.Arrived())))
		if err != nil {
			return engine.Result{}, err
		}
		return engine.Result{}, &engine.Failure{Reason: "FLOW_ERROR", Message: cmp.Or(text, "the flow reached "+s.Node.String()), Intended: true}
	default:
		return s.Pass(""), nil
	}
}

// respond has a model write the answer. It cites the sources upstream by the numbers that the run will give them.
func (d *Deps) respond(s *engine.Step, model string) (engine.Result, error) {
	prompt, err := textOr(s, "prompt", s.Arrived())
	if err != nil {
		return engine.Result{}, err
	}
	var cited cite.Numbering
	request := chatRequest(s, model)
	if sources := s.Sources(); len(sources) > 0 {
		prompt = cited.Show(sources) + "\n\n" + cited.Adopt(sources, prompt)
		request.Messages = append(request.Messages, agent.Text("system", cite.Instructions))
	}
	request.Messages = append(request.Messages, agent.Text("user", prompt))
	said, err := d.ask(s, question{request: request, streams: true})
	return engine.Result{Value: said.text, Sources: cite.Sources(said.text, cited.List)}, err
}

// textOr returns a field as text, or fallback if the field is absent.
func textOr(s *engine.Step, field string, fallback value.Value) (string, error) {
	if s.Has(field) {
		return s.Text(field)
	}
	return value.Text(fallback), nil
}

func transform(s *engine.Step) (engine.Result, error) {
	_, arrivedText := s.Arrived().(string)
	parse := s.Node.Spec.GetTransform().GetParseJson()
	switch {
	case s.Has("value"):
		v, err := s.Eval("value")
		return engine.Result{Value: v}, err
	case !s.Has("template") && (!parse || !arrivedText):
		return s.Pass(""), nil
	}
	text, err := textOr(s, "template", s.Arrived())
	if err != nil || !parse {
		return engine.Result{Value: text}, err
	}
	v, err := s.Limits().Values().Parse([]byte(strings.TrimPrefix(text, byteOrderMark)))
	if err != nil {
		return engine.Result{}, fault.Invalid("BAD_JSON", "parse_json: %s is not JSON: %v", fault.Quote(text), err)
	}
	return engine.Result{Value: v}, nil
}

func merge(s *engine.Step) (engine.Result, error) {
	spec, arrivals := s.Node.Spec.GetMerge(), s.Arrivals()
	switch spec.GetMode() {
	case "json":
		bySource := value.NewObject(len(arrivals))
		for _, arrival := range arrivals {
			if earlier, ok := bySource.Get(arrival.From); ok {
				// Both ports of a filter lead here, and neither part may be lost.
				first, _ := earlier.([]value.Value)
				second, _ := arrival.Value.([]value.Value)
				arrival.Value = slices.Concat(first, second)
			}
			bySource.Set(arrival.From, arrival.Value)
		}
		return engine.Result{Value: bySource}, nil
	case "template":
		text, err := s.Eval("template")
		return engine.Result{Value: text}, err
	case "first":
		return engine.Result{Value: arrivals[0].Value}, nil
	}
	if len(arrivals) == 1 {
		return s.Pass(""), nil
	}
	texts := make([]string, len(arrivals))
	for i, arrival := range arrivals {
		texts[i] = value.Text(arrival.Value)
	}
	return engine.Result{Value: strings.Join(texts, spec.GetSeparator())}, nil
}
