// Package searchfake stands in for SearXNG, Tavily and Brave Search, and refuses the requests that they refuse.
package searchfake

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	// Key is the one that Tavily and Brave accept.
	Key = "search-key-1234"
	// Nothing is a query without results.
	Nothing = "nothing"
	// Blocked is a query on which SearXNG's engines fail.
	Blocked = "blocked"
)

type object = map[string]any

// New starts the service of a connection type and returns its address. Result i has the title
// "Page i", the URL https://example.com/i and the text "About QUERY".
func New(t testing.TB, service string) string {
	mux := http.NewServeMux()
	switch service {
	case "searxng":
		mux.HandleFunc("/search", searxng)
	case "tavily":
		mux.HandleFunc("POST /search", tavily)
	case "brave":
		mux.HandleFunc("GET /res/v1/web/search", brave)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func searxng(w http.ResponseWriter, r *http.Request) {
	switch query := r.FormValue("q"); {
	case r.FormValue("format") == "":
		_, _ = fmt.Fprint(w, "<!DOCTYPE html>")
	case r.FormValue("format") != "json":
		http.Error(w, "Forbidden", http.StatusForbidden)
	case query == "":
		answer(w, http.StatusBadRequest, object{"error": "No query"})
	case query == Blocked:
		answer(w, http.StatusOK, object{"results": []object{}, "unresponsive_engines": [][]string{{"google", "CAPTCHA"}}})
	default: // It takes no limit.
		answer(w, http.StatusOK, object{"query": query, "results": pages(query, "content", 25), "unresponsive_engines": []any{}})
	}
}

func tavily(w http.ResponseWriter, r *http.Request) {
	request := struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{MaxResults: 5}
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case r.Header.Get("Authorization") != "Bearer "+Key:
		answer(w, http.StatusUnauthorized, object{"detail": object{"error": "missing or invalid API key"}})
	case err != nil || r.Header.Get("Content-Type") != "application/json" || request.Query == "" || request.MaxResults < 0 || request.MaxResults > 20:
		answer(w, http.StatusBadRequest, object{"detail": object{"error": "invalid request"}})
	default:
		answer(w, http.StatusOK, object{"query": request.Query, "results": pages(request.Query, "content", request.MaxResults)})
	}
}

func brave(w http.ResponseWriter, r *http.Request) {
	query, count := r.FormValue("q"), 20
	if r.Form.Has("count") {
		count, _ = strconv.Atoi(r.FormValue("count"))
	}
	shown := html.EscapeString(query)
	if r.FormValue("text_decorations") != "false" {
		shown = "<strong>" + shown + "</strong>"
	}
	switch {
	case r.Header.Get("X-Subscription-Token") != Key:
		answer(w, http.StatusUnprocessableEntity, object{"type": "ErrorResponse", "error": object{"code": "SUBSCRIPTION_TOKEN_INVALID"}})
	case query == "" || utf8.RuneCountInString(query) > 400 || len(strings.Fields(query)) > 50 || count < 1 || count > 20:
		answer(w, http.StatusUnprocessableEntity, object{"type": "ErrorResponse", "error": object{"code": "VALIDATION"}})
	case query == Nothing:
		answer(w, http.StatusOK, object{"type": "search"})
	default:
		answer(w, http.StatusOK, object{"type": "search", "web": object{"results": pages(shown, "description", count)}})
	}
}

func pages(query, textField string, count int) []object {
	found := []object{}
	for i := 1; i <= count && query != Nothing; i++ {
		found = append(found, object{"title": fmt.Sprint("Page ", i), "url": fmt.Sprint("https://example.com/", i), textField: "About " + query})
	}
	return found
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may hang up.
}
