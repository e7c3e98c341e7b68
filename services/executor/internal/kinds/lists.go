package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	byteOrderMark      = "\uFEFF"
	reasonMissingField = "MISSING_FIELD"
)

// required returns the value of a key field, and fails if its path leads to nothing.
func required(s *engine.Step, field string) (value.Value, error) {
	ref := s.Node.Fields[field].(*expr.Ref)
	v, present := ref.Lookup(s)
	if !present {
		return nil, fault.Invalid(reasonMissingField, "%s: the value has no %s", field, ref.Text)
	}
	return v, nil
}

// itemsOf reads the field items. It reports whether that held one value rather than a list.
func itemsOf(s *engine.Step) (items []value.Value, single bool, err error) {
	v, err := required(s, "items")
	switch v := v.(type) {
	case nil:
	case []value.Value:
		items = v
	case string:
		items = itemsInText(strings.TrimPrefix(v, byteOrderMark))
	default:
		return []value.Value{v}, true, nil
	}
	if most := s.Limits().ListItems; len(items) > most {
		return nil, false, fault.Invalid("LIST_TOO_LONG", "%d items are more than the limit of %d (--max-list-items)", len(items), most)
	}
	return items, false, err
}

func itemsInText(text string) (items []value.Value) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		if list, err := value.Parse([]byte(text)); err == nil {
			return list.([]value.Value)
		}
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.TrimSpace(line) != "" {
			items = append(items, line)
		}
	}
	return items
}

func (d *Deps) iteration(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetIteration()
	items, _, err := itemsOf(s)
	if err != nil {
		return engine.Result{}, err
	}
	skipped := 0
	if spec.MaxItems != nil {
		skipped = max(len(items)-int(spec.GetMaxItems()), 0)
	}
	texts := make([]string, len(items)-skipped)
	tally := s.Tally()
	one := func(item *engine.Step, i int) (err error) {
		item.Locals = value.NewObject(2).Set("item", items[i]).Set("index", value.Int(i))
		if spec.GetMode() == "model" {
			texts[i], err = d.askAboutItem(item, items[i])
		} else {
			texts[i], err = textOr(item, "template", items[i])
		}
		return cmp.Or(err, tally(texts[i]), tally(spec.GetSeparator()))
	}
	if spec.GetMode() == "model" {
		err = s.Each(len(texts), int(spec.GetConcurrency()), one)
	} else {
		for i := 0; i < len(texts) && err == nil; i++ {
			err = cmp.Or(one(s, i), s.Context().Err())
		}
	}
	if err != nil {
		return engine.Result{}, err
	}
	results := make([]value.Value, len(texts))
	for i, text := range texts {
		results[i] = text
	}
	keys := value.NewObject(2).Set("results", results).Set("skipped", value.Int(skipped))
	return engine.Result{Value: strings.Join(texts, spec.GetSeparator()), Keys: keys}, nil
}

func (d *Deps) askAboutItem(s *engine.Step, item value.Value) (string, error) {
	spec := s.Node.Spec.GetIteration()
	prompt, err := textOr(s, "prompt", item)
	if err != nil {
		return "", err
	}
	request := chatRequest(s, spec.GetModel(), agent.Text("user", prompt))
	request.MaxTokens = spec.MaxTokens
	said, err := d.ask(s, question{request: request})
	return said.text, err
}

// beginLoop keeps the results so far, so that waking one item does not visit all the others.
func beginLoop(s *engine.Step) (engine.Kind, error) {
	spec := s.Node.Spec.GetLoop()
	items, _, err := itemsOf(s)
	if err != nil {
		return nil, err
	}
	type none struct{}
	results, failures := make([]value.Value, len(items)), make([]value.Value, len(items))
	sources, tally := make([][]value.Value, len(items)), s.Tally()
	runItems := s.Items(len(items), int(spec.GetConcurrency()), func(item *engine.Step, i int) error {
		result, cameBack, err := item.RunBody(items[i], i)
		if results[i], sources[i], failures[i] = result.Value, result.Sources, (none{}); !cameBack {
			results[i] = none{}
		}
		if failure := item.FailureOf(err); failure != nil && spec.GetOnItemError() == "continue" {
			failures[i] = value.NewObject(4).Set("index", value.Int(i)).Set("item", items[i]).Set("reason", failure.Reason).Set("message", failure.Message)
			return tally(failures[i])
		}
		return cmp.Or(err, tally(result.Value))
	})
	return func(s *engine.Step) (engine.Result, error) {
		if err := runItems(s.Context()); err != nil {
			return engine.Result{}, err
		}
		isNone := func(v value.Value) bool { _, ok := v.(none); return ok }
		keys := value.NewObject(1).Set("failures", slices.DeleteFunc(failures, isNone))
		return engine.Result{Value: slices.DeleteFunc(results, isNone), Port: flow.PortDone, Keys: keys, OutputKeys: []string{"results"}, Sources: slices.Concat(sources...)}, nil
	}, nil
}
