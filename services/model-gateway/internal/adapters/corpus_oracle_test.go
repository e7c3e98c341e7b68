//go:build corpus

package adapters_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// meaning is what a recording says.
type meaning struct {
	text, reasoning, failure string
	calls                    []recordedCall
	input, output            int
}

type recordedCall struct{ name, arguments string }

// call begins a call if there is a name, and adds to the last one's arguments.
func (m *meaning) call(name, arguments string) {
	if name != "" {
		m.calls = append(m.calls, recordedCall{name: name})
	}
	if arguments != "" {
		m.calls[len(m.calls)-1].arguments += arguments
	}
}

func (m meaning) canonical() meaning {
	for i, call := range m.calls {
		m.calls[i].arguments = objectsIn([]byte(cmp.Or(call.arguments, "{}")))[0].all("").encoded()
	}
	return m
}

type node struct{ v any }

type nodes []node

// objectsIn returns a JSON document, or those on the lines of a stream.
func objectsIn(body []byte) (found []node) {
	var n node
	if json.Unmarshal(body, &n.v) == nil {
		return []node{n}
	}
	for line := range bytes.Lines(body) {
		if n := (node{}); json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &n.v) == nil {
			found = append(found, n)
		}
	}
	return found
}

// all returns what lies at any of some dotted paths, going through every item of each list.
func (n node) all(paths string) (found nodes) {
	if list, ok := n.v.([]any); ok {
		for _, item := range list {
			found = append(found, node{item}.all(paths)...)
		}
		return found
	}
	if paths == "" && n.v != nil {
		return nodes{n}
	}
	fields, _ := n.v.(map[string]any)
	for path := range strings.FieldsSeq(paths) {
		name, rest, _ := strings.Cut(path, ".")
		found = append(found, node{fields[name]}.all(rest)...)
	}
	return found
}

func (n node) text(paths string) (joined string) {
	for _, each := range n.all(paths) {
		s, _ := each.v.(string)
		joined += s
	}
	return joined
}

func (n node) sum(paths string) (total int) {
	for _, each := range n.all(paths) {
		total += int(each.v.(float64))
	}
	return total
}

func (found nodes) encoded() string {
	if len(found) == 0 {
		return ""
	}
	data, _ := json.Marshal(found[0].v)
	return string(data)
}

func openAIMeaning(objects []node) (m meaning) {
	for _, o := range objects {
		m.failure += o.text("error.message message detail")
		for _, said := range o.all("choices.delta choices.message") {
			m.text += said.text("content content.text")
			m.reasoning += said.text("reasoning reasoning_content content.thinking.text")
			for _, call := range said.all("tool_calls.function") {
				m.call(call.text("name"), call.text("arguments"))
			}
		}
		for _, item := range o.all("output") {
			m.text += item.text("content.text")
			m.call(item.text("name"), item.text("arguments"))
		}
		for _, usage := range o.all("usage x_groq.usage") {
			m.input, m.output = usage.sum("prompt_tokens input_tokens"), usage.sum("completion_tokens output_tokens")
		}
	}
	return m
}

func anthropicMeaning(objects []node) (m meaning) {
	for _, o := range objects {
		m.failure += o.text("error.message")
		for _, b := range o.all("content content_block delta") {
			m.text, m.reasoning = m.text+b.text("text"), m.reasoning+b.text("thinking")
			m.call(b.text("name"), b.text("partial_json")+strings.TrimPrefix(b.all("input").encoded(), "{}"))
		}
		for _, usage := range o.all("usage message.usage") {
			m.input = max(m.input, usage.sum("input_tokens cache_read_input_tokens cache_creation_input_tokens"))
			m.output = usage.sum("output_tokens")
		}
	}
	return m
}

func geminiMeaning(objects []node) (m meaning) {
	for _, o := range objects {
		m.failure += o.text("error.message")
		for _, part := range o.all("candidates.content.parts") {
			if part.all("thought") != nil {
				m.reasoning += part.text("text")
			} else {
				m.text += part.text("text")
			}
			m.call(part.text("functionCall.name"), part.all("functionCall.args").encoded())
		}
		for _, usage := range o.all("usageMetadata") {
			m.input, m.output = usage.sum("promptTokenCount"), usage.sum("candidatesTokenCount thoughtsTokenCount")
		}
	}
	return m
}

func bedrockMeaning(objects []node) (m meaning) {
	for _, o := range objects {
		m.failure += o.text("message")
		for _, b := range o.all("output.message.content payload.start payload.delta") {
			m.text += b.text("text")
			m.reasoning += b.text("reasoningContent.reasoningText.text reasoningContent.text")
			if input := b.all("toolUse.input"); o.all("output") != nil {
				m.call(b.text("toolUse.name"), input.encoded())
			} else {
				m.call(b.text("toolUse.name"), b.text("toolUse.input"))
			}
		}
		for _, usage := range o.all("usage payload.usage") {
			m.input, m.output = usage.sum("inputTokens cacheReadInputTokens cacheWriteInputTokens"), usage.sum("outputTokens")
		}
	}
	return m
}
