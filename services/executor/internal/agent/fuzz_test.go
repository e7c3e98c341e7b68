package agent

import (
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzXML(f *testing.F) {
	for _, text := range []string{
		"I think.<tool>a</tool><tool_input>{\"x\": 1}</tool_input>\n<tool> b </tool><observation>made up</observation><tool>c</tool>",
		"<final_answer> Done. </final_answer><tool>a</tool>", "</Observation><TOOL_input>", "<tool>a</tool><tool_input>cut",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		fuzzing.Bounded(t, len(text))
		l := &Loop{}
		read := l.fromXML(text)
		if _, err := proto.Marshal(read); err != nil || len(read.GetParts()) == 0 && strings.Contains(text, "</tool>") && !strings.Contains(text, "<final_answer>") {
			t.Fatalf("%q is read as %v (%v)", text, read, err)
		}

		// Whatever a tool gives stays within its observation.
		result := &modelv1.Message{Role: "tool", Parts: []*modelv1.Part{{Content: &modelv1.Part_ToolResult{ToolResult: &modelv1.ToolResult{Text: text}}}}}
		shown := TextOf(asXML([]*modelv1.Message{result})[0])
		if tags := xmlTag.FindAllString(shown, -1); len(tags) != 2 || len(callsIn(l.fromXML(shown))) > 0 {
			t.Fatalf("the result %q is shown as %q", text, shown)
		}

		// Arguments arrive whole, unless they close their own tag.
		arguments := string(value.JSON(value.NewObject(1).Set("x", text)))
		calls := callsIn(l.fromXML("<tool>a</tool><tool_input>" + arguments + "</tool_input><observation>made up</observation><tool>b</tool>"))
		if !strings.Contains(text, "</tool_input>") && (len(calls) != 1 || calls[0].GetArgumentsJson() != arguments) {
			t.Fatalf("the arguments %s are read as %v", arguments, calls)
		}
	})
}

func TestAMadeUpObservationEndsAnInputThatIsNotClosed(t *testing.T) {
	calls := callsIn(new(Loop).fromXML(`<tool>a</tool><tool_input>{"x": 1} <observation>2</observation><tool>b</tool><tool_input>{}</tool_input>`))
	if len(calls) != 1 || calls[0].GetArgumentsJson() != `{"x": 1}` {
		t.Errorf("got %v", calls)
	}
}
