package testenv

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestLlama(t *testing.T) {
	t.Parallel()
	server := Llama(t)

	t.Run("streams a sensible answer", func(t *testing.T) {
		pieces := askLlama(t, server, `{"type": "text"}`)
		if len(pieces) < 2 || !strings.Contains(strings.Join(pieces, ""), "Paris") {
			t.Errorf("got %q, want several pieces that name Paris", pieces)
		}
	})

	t.Run("follows a JSON schema", func(t *testing.T) {
		text := strings.Join(askLlama(t, server, `{"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema":
			{"type": "object", "properties": {"capital": {"type": "string"}}, "required": ["capital"], "additionalProperties": false}}}`), "")
		var answer map[string]string
		if err := json.Unmarshal([]byte(text), &answer); err != nil || len(answer) != 1 || !strings.Contains(answer["capital"], "Paris") {
			t.Errorf("got %q, want an object whose capital is Paris", text)
		}
	})
}

// askLlama asks for the capital of France and returns the streamed pieces of text.
func askLlama(t *testing.T, server *LlamaServer, format string) []string {
	t.Helper()
	body := fmt.Sprintf(`{"model": %q, "stream": true, "temperature": 0, "max_tokens": 40, "response_format": %s,
		"messages": [{"role": "user", "content": "What is the capital of France?"}]}`, server.Model, format)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.BaseURL+"/chat/completions", strings.NewReader(body))
	require(t, err)
	resp, err := http.DefaultClient.Do(req)
	require(t, err)
	defer func() { _ = resp.Body.Close() }()
	stream, err := io.ReadAll(resp.Body)
	require(t, err)
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", resp.Status, stream)
	}

	var pieces []string
	for line := range strings.Lines(string(stream)) {
		if !strings.HasPrefix(line, "data: {") {
			continue
		}
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		require(t, json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &chunk))
		if len(chunk.Choices) > 0 && chunk.Choices[0].Delta.Content != "" {
			pieces = append(pieces, chunk.Choices[0].Delta.Content)
		}
	}
	t.Logf("the model said %q", pieces)
	return pieces
}
