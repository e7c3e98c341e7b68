package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

type chatRequest struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Stream   bool      `json:"stream"`
}

type message struct {
	Role       string  `json:"role"`
	Content    content `json:"content"`
	ToolCallID string  `json:"tool_call_id"`
	ToolCalls  []struct {
		ID string `json:"id"`
	} `json:"tool_calls"`
}

// content is a message's text, which arrives as a string or as a list of parts.
type content string

// UnmarshalJSON joins the text of the parts.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct {
		Text string `json:"text"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	*c = content(text.String())
	return nil
}

func (s *Server) serveChat(ctx context.Context, w http.ResponseWriter, req Request) {
	n := s.chats.admit(ctx, req)
	dropIfEnded(ctx)
	if req.Header.Get("Authorization") != "Bearer "+APIKey {
		writeError(w, http.StatusUnauthorized, "invalid_api_key", "the API key is wrong or missing")
		return
	}
	chat, err := parseChat(req.Body)
	if err != nil {
		writeError(w, http.StatusBadRequest, "invalid_request", err.Error())
		return
	}
	entry, ok := s.entry(n, chat)
	if !ok {
		writeError(w, http.StatusBadRequest, "script_ended", fmt.Sprintf("the script has no entry for request %d", n))
		return
	}
	select {
	case <-time.After(entry.Delay):
	case <-ctx.Done():
	}
	dropIfEnded(ctx)

	answer := reply{Entry: entry, number: n, model: chat.Model}
	switch {
	case entry.Status != 0:
		writeError(w, entry.Status, "scripted", "scripted failure")
	case chat.Stream:
		answer.stream(w)
	default:
		answer.write(w)
	}
}

// entry returns the answer to request n, or false if the script has ended.
func (s *Server) entry(n int, chat chatRequest) (Entry, bool) {
	for _, entry := range s.script {
		if entry.When != "" && strings.Contains(string(chat.Messages[len(chat.Messages)-1].Content), entry.When) {
			return entry, true
		}
	}
	if len(s.script) > 0 {
		if n >= len(s.script) || s.script[n].When != "" {
			return Entry{}, false
		}
		return s.script[n], true
	}
	for _, m := range slices.Backward(chat.Messages) {
		if m.Role == "user" {
			return Entry{Text: strings.ToUpper(string(m.Content))}, true
		}
	}
	return Entry{}, true
}

func parseChat(body []byte) (chatRequest, error) {
	var chat chatRequest
	if err := json.Unmarshal(body, &chat); err != nil {
		return chat, fmt.Errorf("the body is not a chat request: %w", err)
	}
	if chat.Model == "" {
		return chat, errors.New("model is required")
	}
	if len(chat.Messages) == 0 {
		return chat, errors.New("messages must not be empty")
	}
	return chat, checkMessages(chat.Messages)
}

// checkMessages requires known roles, and that each tool call gets exactly one
// result before the conversation goes on.
func checkMessages(messages []message) error {
	var unanswered []string
	for i, m := range messages {
		switch m.Role {
		case "tool":
			call := slices.Index(unanswered, m.ToolCallID)
			if call < 0 {
				return fmt.Errorf("messages[%d]: no tool call %q awaits a result", i, m.ToolCallID)
			}
			unanswered = slices.Delete(unanswered, call, call+1)
		case "system", "developer", "user", "assistant":
			if len(unanswered) > 0 {
				return fmt.Errorf("messages[%d]: tool call %q has no result", i, unanswered[0])
			}
			for _, call := range m.ToolCalls {
				unanswered = append(unanswered, call.ID)
			}
		default:
			return fmt.Errorf("messages[%d]: unknown role %q", i, m.Role)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("tool call %q has no result", unanswered[0])
	}
	return nil
}
