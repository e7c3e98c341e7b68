package kinds

import (
	"errors"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/split"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func splitText(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetSplitText()
	subject, err := s.Eval("text")
	if err != nil {
		return engine.Result{}, err
	}
	options := split.Options{Size: int(spec.GetChunkSize()), Overlap: int(spec.GetOverlap()), Separator: spec.GetSeparator()}
	texts, tally := []value.Value{}, s.Tally()
	for _, item := range listOf(subject) {
		if text, ok := value.Field(item, "text").(string); ok {
			item = text
		}
		options.Room = new(s.Limits().ListItems - len(texts))
		chunks, err := split.Text(strings.TrimPrefix(value.Text(item), byteOrderMark), options)
		if errors.Is(err, split.ErrTooMany) {
			return engine.Result{}, fault.Invalid("LIST_TOO_LONG", "there are more chunks than the limit of %d (--max-list-items); use a larger chunk_size", s.Limits().ListItems)
		} else if err != nil {
			return engine.Result{}, err
		}
		for _, chunk := range chunks {
			if err := tally(chunk.Text); err != nil {
				return engine.Result{}, err
			}
			texts = append(texts, chunk.Text)
		}
	}
	return engine.Result{Value: texts}, nil
}

func glossary(s *engine.Step) (engine.Result, error) {
	text, err := s.Text("text")
	if err != nil {
		return engine.Result{}, err
	}
	words, terms, lines := agent.WordsOf(text), []value.Value{}, []string{}
	for _, entry := range s.Node.Links["glossary"].Document.GetGlossary().GetTerms() {
		if err := s.Context().Err(); err != nil {
			return engine.Result{}, err
		}
		if words.Has(entry.GetTerm()) {
			terms = append(terms, value.NewObject(2).Set("term", entry.GetTerm()).Set("definition", entry.GetDefinition()))
			lines = append(lines, "- "+entry.GetTerm()+": "+entry.GetDefinition())
		}
	}
	if len(terms) > 0 {
		text += "\n\nGlossary:\n" + strings.Join(lines, "\n")
	}
	return engine.Result{Value: text, Keys: value.NewObject(1).Set("terms", terms)}, nil
}
