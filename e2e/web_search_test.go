package e2e

import (
	"fmt"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/searchfake"
)

func (w *workspace) connectSearch(name, service, key string) {
	w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: %s, type: %s, base_url: %q, secret_env: SECRET}`, name, service, searchfake.New(w.t, service)), key)
}

func TestWebSearch(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		search := func(via, query string) *executorv1.Run {
			return w.try(query, `{name: Find, web_search: {connection: `+via+`, max_results: 2}}`, `{name: Show, transform: {value: "{Find.results}"}}`)
		}
		const query = `R&D "é" <b>+#`
		for _, service := range []string{"searxng", "tavily", "brave"} {
			w.connectSearch(service, service, searchfake.Key)
			sameJSON(t, service, search(service, query).GetOutputJson(), toJSON(t, []map[string]string{
				{"title": "Page 1", "url": "https://example.com/1", "text": "About " + query},
				{"title": "Page 2", "url": "https://example.com/2", "text": "About " + query},
			}))
			succeeded(t, search(service, searchfake.Nothing), []any{})
		}
		w.connectSearch("stale", "tavily", "another-key")
		failed(t, search("stale", "tea"), "SEARCH_FAILED", "401", "API key")
		failed(t, search("brave", strings.Repeat("tea ", 51)), "SEARCH_FAILED", "422")
		failed(t, search("searxng", searchfake.Blocked), "SEARCH_FAILED", "google: CAPTCHA")
		failed(t, search("searxng", " \n"), "EMPTY_QUERY")
		w.connectSearch("plain", "http", searchfake.Key)
		failed(t, search("plain", "tea"), "CONNECTION_INVALID", "searxng, tavily or brave")
	})
}
