package dify

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	parameter = regexp.MustCompile(`[?&]([^=&?]+)=([^&#{]+)`)
	// usualErrors are the statuses that a request passes on where Dify would pass on any.
	usualErrors = []int{400, 401, 403, 404, 405, 408, 409, 410, 422, 429, 500, 502, 503, 504}
)

type pair struct{ name, text string }

// pairsOf reads lines of the form NAME:VALUE.
func pairsOf(text string) (pairs []pair) {
	for line := range strings.Lines(text) {
		if name, rest, _ := strings.Cut(line, ":"); strings.TrimSpace(name) != "" {
			pairs = append(pairs, pair{strings.TrimSpace(name), strings.TrimSpace(rest)})
		}
	}
	return pairs
}

func (c *converter) request(n *node) {
	address := c.withConstants(strings.TrimSpace(n.data.Get("url").String()))
	headers, connection, problem := c.headers(n, address, requestHeaders(n))
	fields := draft.Fields("method", strings.ToUpper(cmp.Or(n.data.Get("method").String(), "get")), "url", c.address(n, address), "connection", connection,
		"query", c.formOf(n, pairsOf(n.data.Get("params").String())))
	if problem = cmp.Or(problem, c.body(n, fields, headers)); problem != "" {
		c.unsupported(n, "%s", problem)
		return
	}
	if headers.Len() > 0 {
		fields.Set("headers", headers)
	}
	if n.data.Get("error_strategy").Empty() && !n.data.Get("retry_config", "retry_enabled").Bool() {
		var statuses []value.Value
		for _, status := range usualErrors {
			statuses = append(statuses, value.Int(status))
		}
		fields.Set("accept_status", statuses)
		n.entry.Differs("Dify goes on after any status; here only those in accept_status do not fail the node.")
	}
	if verify := n.data.Get("ssl_verify"); verify.Value != nil && !verify.Bool() {
		n.entry.Differs("The server's certificate is verified.")
	}
	c.work(n, "http", fields.Set("raw", true))
	if timeout := n.data.Get("timeout"); timeout.Get("read").Int(0) > 0 {
		n.main.Settings.Set("timeout", strconv.Itoa(timeout.Get("read").Int(0)+max(timeout.Get("connect").Int(0), 0)+max(timeout.Get("write").Int(0), 0))+"s")
	}
	n.passes, n.outputs = "body", map[string]output{
		"body":        {key: []string{n.name, "output"}},
		"status_code": {kind: kindNumber, key: []string{n.name, "status"}},
		"headers":     {kind: kindObject, key: []string{n.name, "headers"}},
		"files":       {kind: kindArray, template: "[]", differs: "A request gives no files: a reply that is not text fails it."},
	}
}

// withConstants fills in the environment's variables, where the host or a key must be known now.
func (c *converter) withConstants(text string) string {
	text = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		if s := whole(found); len(s) == 2 && s[0] == "env" {
			if constant, ok := c.constants[s[1]]; ok && c.MayCopy(len(constant)) {
				return constant
			}
		}
		return found
	})
	if c.Overgrown() {
		return ""
	}
	return text
}

// address translates a URL. A value in its path keeps its slashes, as in Dify.
func (c *converter) address(n *node, written string) string {
	for _, match := range parameter.FindAllStringSubmatch(written, -1) {
		c.hide(n, match[1], match[2])
	}
	text := c.text(n, strings.TrimSpace(written))
	var template, before strings.Builder
	inPath := false
	for _, part := range text {
		if part.Key == nil {
			template.WriteString(draft.EscapeTemplate(part.Literal))
			before.WriteString(part.Literal)
			continue
		}
		filter := ""
		if _, rest, _ := strings.Cut(before.String(), "://"); strings.ContainsAny(rest, "/?") {
			filter = " | urlencode"
		}
		template.WriteString("{{ " + draft.Variable(part.Key...) + filter + " }}")
		inPath = inPath || !strings.Contains(before.String(), "?")
		if before.Len() == 0 {
			before.WriteString("https://host")
		}
	}
	if !inPath || len(text) == 1 {
		return text.Field()
	}
	n.entry.Differs("Values in the URL's path are percent-encoded, but for their slashes.")
	return c.render(n, "URL", template.String()).Field()
}
