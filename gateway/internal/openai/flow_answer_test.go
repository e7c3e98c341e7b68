package openai

import (
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// In a script, ! restarts the step, ? marks provisional text, and ~ text that is not yet known to be the answer.
func TestAStreamIsTheOutputOrEndsInAnError(t *testing.T) {
	for _, c := range []struct{ script, output, sent, reason string }{
		{"a b", "abc", "a b c", ""},
		{"", "whole", "whole", ""},
		{"~a b", "ab", "ab", ""},
		{"~x", "other", "other", ""},
		{"?x ! ?a ?b", "ab", "ab", ""},
		{"a b ! a bc d", "abcd", "a b c d", ""},
		{"a b ! x y z", "xyz", "a b", "ANSWER_RESTARTED"},
		{"a b ! a", "a", "a b", "ANSWER_RESTARTED"},
	} {
		var sent []string
		text := &sentText{steps: map[string][]byte{}, send: func(piece string) { sent = append(sent, piece) }}
		for word := range strings.FieldsSeq(c.script) {
			piece := &executorv1.Text{Step: "Ask", Text: strings.TrimLeft(word, "?~"), Answer: word[0] != '~', Provisional: word[0] == '?'}
			if word == "!" {
				text.visit(&executorv1.Event{Event: &executorv1.Event_Restart{Restart: piece}})
			} else {
				text.visit(&executorv1.Event{Event: &executorv1.Event_Text{Text: piece}})
			}
		}
		if err := text.finish(c.output); strings.Join(sent, " ") != c.sent || fault.Reason(err) != c.reason {
			t.Errorf("%q: sent %q and ended with %v", c.script, sent, err)
		}
	}
}
