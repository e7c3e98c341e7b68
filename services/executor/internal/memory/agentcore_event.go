package memory

import (
	"encoding/json"
	"strings"
	"unicode/utf16"
)

// AgentCore's limits for one event.
const (
	mostItems   = 100
	longestText = 100_000
)

type event struct {
	ID        string  `json:"eventId"`
	Timestamp float64 `json:"eventTimestamp"`
	Payload   []item  `json:"payload"`
}

type item struct {
	Conversational *utterance `json:"conversational,omitzero"`
	Blob           any        `json:"blob,omitzero"`
}

type utterance struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

type content struct {
	Text string `json:"text"`
}

type storedTurn struct {
	ID       string    `json:"headrace_turn"`
	Messages []Message `json:"messages"`
}

// payloadOf holds a turn twice: its texts, from which AgentCore draws records, and a blob with all of it, which is what is loaded.
func payloadOf(id string, turn []Message) (items []item) {
	for _, m := range turn {
		if strings.TrimSpace(m.Text) != "" && len(m.ToolCalls) == 0 && len(items) < mostItems-1 {
			items = append(items, item{Conversational: &utterance{strings.ToUpper(m.Role), content{firstCharacters(m.Text, longestText)}}})
		}
	}
	blob, _ := json.Marshal(storedTurn{id, turn}) // Strings and booleans always encode.
	return append(items, item{Blob: string(blob)})
}

// turn falls back on the texts for an event that another program has written.
func (e event) turn() storedTurn {
	texts := storedTurn{ID: e.ID}
	for _, item := range e.Payload {
		var stored storedTurn
		if blob, ok := item.Blob.(string); ok && json.Unmarshal([]byte(blob), &stored) == nil && stored.ID != "" {
			return stored
		}
		if said := item.Conversational; said != nil && (said.Role == "USER" || said.Role == "ASSISTANT") {
			texts.Messages = append(texts.Messages, Message{Role: strings.ToLower(said.Role), Text: said.Content.Text})
		}
	}
	return texts
}

// firstCharacters counts in UTF-16, the stricter of the ways in which a limit may be meant.
func firstCharacters(text string, limit int) string {
	for at, r := range text {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return text[:at]
		}
	}
	return text
}
