// Package websearch speaks to SearXNG, Tavily and Brave Search.
package websearch

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// ReasonFailed is the reason of a search that the service did not carry out.
const ReasonFailed = "SEARCH_FAILED"

// Request returns the request for up to limit results from the service behind a connection.
func Request(ctx context.Context, via *connection.Connection, query string, limit int) (*http.Request, error) {
	if query = strings.Join(strings.Fields(query), " "); query == "" {
		return nil, fault.Invalid("EMPTY_QUERY", "there is nothing to search for: the query is empty")
	}
	method, path, parameters, body := http.MethodGet, "/search", url.Values{}, []byte(nil)
	switch via.Type {
	case "searxng":
		parameters = url.Values{"q": {query}, "format": {"json"}}
	case "brave":
		path, parameters = "/res/v1/web/search", url.Values{"q": {query}, "count": {strconv.Itoa(limit)}, "result_filter": {"web"}, "text_decorations": {"false"}}
	case "tavily":
		method, body = http.MethodPost, value.JSON(value.NewObject(2).Set("query", query).Set("max_results", value.Int(limit)))
	default:
		return nil, fault.Refused("CONNECTION_INVALID", "the connection %q has the type %s, but web_search needs searxng, tavily or brave", via.Name, via.Type)
	}
	address := *via.BaseURL
	address.Path, address.RawPath = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), path)+path, ""
	address.RawQuery = strings.Trim(address.RawQuery+"&"+parameters.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Header = (http.Header{"Accept": {"application/json"}, "User-Agent": {"headrace"}}); body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	via.Authorize(request.Header)
	return request, nil
}

type page struct{ Title, URL, Content, Description string }

// Results reads the service's reply as up to limit of {title, url, text}.
func Results(via *connection.Connection, status int, body []byte, limit int) ([]value.Value, error) {
	if status != http.StatusOK {
		hint := ""
		if via.Type == "searxng" && status == http.StatusForbidden {
			hint = " (is json among search.formats in its settings.yml?)"
		}
		return nil, fault.Refused(ReasonFailed, "the connection %q answered %d%s: %s", via.Name, status, hint, fault.Clip(via.Redact(strings.TrimSpace(string(body))), 500))
	}
	var reply struct {
		Type         string
		Results      []page
		Web          struct{ Results []page }
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	// Brave leaves its list out when it finds nothing.
	if err := json.Unmarshal(body, &reply); err != nil || reply.Results == nil && reply.Type != "search" {
		return nil, fault.Refused(ReasonFailed, "the connection %q did not answer as %s does; check its base_url", via.Name, via.Type)
	}
	if len(reply.Results) == 0 && len(reply.Unresponsive) > 0 {
		return nil, fault.Refused(ReasonFailed, "the connection %q found nothing, and these of its engines failed: %s", via.Name, fault.Clip(via.Redact(engines(reply.Unresponsive)), 500))
	}
	for _, p := range reply.Web.Results {
		reply.Results = append(reply.Results, page{Title: html.UnescapeString(p.Title), URL: p.URL, Content: html.UnescapeString(p.Description)})
	}
	results := []value.Value{}
	for _, p := range reply.Results {
		if p.URL != "" && len(results) < limit {
			results = append(results, value.NewObject(3).Set("title", via.Redact(p.Title)).Set("url", via.Redact(p.URL)).Set("text", via.Redact(p.Content)))
		}
	}
	return results, nil
}

func engines(failures [][]string) string {
	named := make([]string, len(failures))
	for i, failure := range failures {
		named[i] = strings.Join(failure, ": ")
	}
	return strings.Join(named, ", ")
}
