package guardfake

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Presidio starts a fake analyzer for English that knows one PERSON, and returns its address.
func Presidio(t testing.TB, person string) string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /analyze", func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Text, Language string
			Entities       []string
		}
		if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&req) != nil || req.Text == "" || req.Language != "en" {
			http.Error(w, `{"error": "No matching recognizers were found to serve the request."}`, http.StatusInternalServerError)
			return
		}
		results := []object{}
		if before, _, found := strings.Cut(req.Text, person); found && slices.Contains(req.Entities, "PERSON") {
			start := utf8.RuneCountInString(before)
			results = append(results, object{"entity_type": "PERSON", "start": start, "end": start + utf8.RuneCountInString(person), "score": 0.85})
		}
		_ = json.NewEncoder(w).Encode(results)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
