package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
)

// agent has a model that calls every tool in each round, and then answers. One tool is any flow, and one needs approval.
func (g *generator) agent(depth int) block {
	child, eval := g.child(depth)
	const text = "parameters: {type: object, properties: {text: {type: string}}}"
	rounds := 1 + g.IntN(2)
	name := g.node(`agent: {system_prompt: "%d", prompt: "@ {current_output}", tools: [{name: flow, %s, subflow: {flow: %s, input: "{args.text}"}}, `+
		`{name: gated, %[2]s, requires_approval: true, transform: {value: "ran {args.text}"}}]}, max_retries: 2, retry_interval: 10ms`, rounds, text, child)
	return block{name, name, func(x string) string {
		text := digest(name + " " + x)
		for range rounds {
			gated := "ran " + text
			if !low(digest(fmt.Sprintf(`Allow %q to call gated with {"text":%q}?`, name, text))) {
				gated = "Not run: a person rejected this call."
			}
			text = digest(text + eval(text) + gated)
		}
		return text
	}}
}

// agentTurn is the model of an agent whose system prompt is a number of rounds. It returns what it is asked: the
// prompt, or the last round's argument and results. It calls every tool with its text until those rounds are over.
func agentTurn(req *modelv1.ChatRequest) (prompt string, reply func(text string) *modelv1.Message) {
	messages := req.GetMessages()
	last, done := messages[len(messages)-1], len(messages)/2-1
	if prompt = agent.TextOf(last); done > 0 {
		prompt = agent.TextOf(messages[len(messages)-2])
		for _, part := range last.GetParts() {
			prompt += part.GetToolResult().GetText()
		}
	}
	return prompt, func(text string) *modelv1.Message {
		said := agent.Text("assistant", text)
		if fmt.Sprint(done) != agent.TextOf(messages[0]) {
			arguments, _ := json.Marshal(map[string]string{"text": text})
			for _, tool := range req.GetTools() {
				said.Parts = append(said.Parts, &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: &modelv1.ToolCall{Id: tool.GetName(), Name: tool.GetName(), ArgumentsJson: string(arguments)}}})
			}
		}
		return said
	}
}

func TestAnAgentsJournalGrowsLinearly(t *testing.T) {
	perRound := func(rounds int) (size int) {
		w := newWorld(t, fmt.Sprintf(`{name: long, nodes: [{name: Start, start: {}}, `+
			`{name: A, agent: {system_prompt: "%d", max_iterations: %[1]d, tools: [{transform: {value: %s}}]}}, {name: Out, output: {}}]}`, rounds, strings.Repeat("x", 200)), "x")
		w.answer = func(prompt string, _ int) (string, error) { return digest(prompt), nil }
		synctest.Test(t, func(t *testing.T) {
			if outcome := w.finish(); outcome.Error != nil || len(w.prompts) != rounds+1 {
				t.Fatalf("%d calls, and %v", len(w.prompts), outcome.Error)
			}
		})
		for _, event := range w.history {
			size += proto.Size(event)
		}
		return size / rounds
	}
	if short, long := perRound(20), perRound(200); long > short*11/10 {
		t.Errorf("a round takes %d bytes among 20, and %d among 200", short, long)
	}
}
