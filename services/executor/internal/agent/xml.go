package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// XMLInstructions teaches a model the tags. The list of tools goes with it.
const XMLInstructions = `To call a tool, write <tool>NAME</tool><tool_input>ARGUMENTS AS A JSON OBJECT</tool_input> and stop. ` +
	`You may write several calls at once. Each result comes back as <observation>RESULT</observation>; never write one yourself. ` +
	`When you are done, write <final_answer>YOUR ANSWER</final_answer>.`

var (
	xmlCall   = regexp.MustCompile(`(?s)<tool>\s*(.*?)\s*</tool>\s*(?:<tool_input>\s*(.*?)\s*(?:</tool_input>|\z))?`)
	xmlAnswer = regexp.MustCompile(`(?s)<final_answer>\s*(.*?)\s*(?:</final_answer>|\z)`)
	xmlTag    = regexp.MustCompile(`(?i)<(/?(?:tool|tool_input|observation|final_answer)\b)`)
)

// Describe lists tools for a prompt, one to a line.
func Describe(tools []Tool) string {
	lines := make([]string, len(tools))
	for i, tool := range tools {
		lines[i] = fmt.Sprintf("%s: %s Parameters: %s", tool.Name, tool.Description, cmp.Or(tool.parametersJSON(), "none"))
	}
	return strings.Join(lines, "\n")
}

// fromXML reads a model's text as a message in the usual form, so that the rest of the loop knows one protocol.
func (l *Loop) fromXML(text string) *modelv1.Message {
	calls := xmlCall.FindAllStringSubmatchIndex(text, -1)
	if answer := xmlAnswer.FindStringSubmatchIndex(text); answer != nil && (calls == nil || answer[0] < calls[0][0]) {
		return Text("assistant", text[answer[2]:answer[3]])
	} else if calls == nil {
		return Text("assistant", text)
	}
	message := &modelv1.Message{Role: "assistant"}
	if thought := strings.TrimSpace(text[:calls[0][0]]); thought != "" {
		message = Text("assistant", thought)
	}
	for i, match := range callsBeforeObservation(text[calls[0][0]:]) {
		call := &modelv1.ToolCall{Id: fmt.Sprintf("call_%d_%d", l.asked, i), Name: match[1], ArgumentsJson: l.xmlArguments(match[1], match[2])}
		message.Parts = append(message.Parts, &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: call}})
	}
	return message
}

// callsBeforeObservation leaves out what follows an observation that the model made up, since that rests on it.
// The tag may still stand in a name, or within arguments that are whole JSON.
func callsBeforeObservation(text string) (calls [][]string) {
	const observation = "<observation>"
	for {
		at := xmlCall.FindStringSubmatchIndex(text)
		if at == nil || strings.Contains(text[:at[0]], observation) {
			return calls
		}
		call := xmlCall.FindStringSubmatch(text[at[0]:at[1]])
		calls, text = append(calls, call), text[at[1]:]
		if input, _, found := strings.Cut(call[2], observation); found && !json.Valid([]byte(call[2])) {
			call[2] = strings.TrimSpace(input)
			return calls
		}
	}
}

// xmlArguments lets plain text stand for the argument of a tool that has only one.
func (l *Loop) xmlArguments(name, input string) string {
	for _, tool := range l.Tools {
		if tool.Name == name && tool.Parameters != nil && len(tool.Parameters.Fields()) == 1 && input != "" && input[0] != '{' {
			return string(value.JSON(value.NewObject(1).Set(tool.Parameters.Fields()[0], input)))
		}
	}
	return cmp.Or(input, "{}")
}

// asXML writes calls and results as text. A result cannot close its own tag, or open another.
func asXML(messages []*modelv1.Message) []*modelv1.Message {
	written := make([]*modelv1.Message, len(messages))
	for i, message := range messages {
		text, role := TextOf(message), message.GetRole()
		for _, part := range message.GetParts() {
			if call := part.GetToolCall(); call != nil {
				text += "\n<tool>" + call.GetName() + "</tool><tool_input>" + call.GetArgumentsJson() + "</tool_input>"
			} else if result := part.GetToolResult(); result != nil {
				text, role = text+"\n<observation>"+xmlTag.ReplaceAllString(result.GetText(), "&lt;$1")+"</observation>", "user"
			}
		}
		if role == "assistant" && len(callsIn(message)) == 0 {
			text = "<final_answer>" + text + "</final_answer>"
		}
		written[i] = Text(role, strings.TrimPrefix(text, "\n"))
	}
	return written
}
