package langflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

func fetchPages(c *component) {
	if c.setting("max_depth").Int(1) > 1 {
		c.entry.Differs("It reads the pages that are named, and follows no link.")
	}
	if format := c.choice("format"); format != "" && format != "Text" {
		c.entry.Differs("It gives a page's text, not its %s.", format)
	}
	c.entry.Differs("A page that cannot be read fails the node, its headers are not sent, and white space in the text may differ.")
	var addresses []value.Value
	switch {
	case c.call != nil && !c.wired("urls"):
		c.add("load_document", nil) // As a tool, this kind takes one public address.
		return
	case c.wired("urls"):
		for _, o := range c.operands("urls") {
			addresses = append(addresses, c.asText(o).text.Field())
		}
	default:
		for _, address := range c.texts("urls") {
			addresses = append(addresses, draft.Escape(c.cleanURL(address)))
		}
	}
	if len(addresses) == 0 {
		addresses = append(addresses, c.subject("urls").Field())
	}
	fields := draft.Fields("url", addresses[0])
	if len(addresses) > 1 {
		fields = nil
		c.value("addresses", table, addresses)
	}
	c.documents(c.add("load_document", fields), `{"text": row["text"], "url": row["id"], "title": row["title"]}`)
}

// documents gives what load_document has read as a message, or as a table of such rows.
func (c *component) documents(loaded operand, row string) {
	messages := []string{"raw_results", "text", "message", "markdown", "advanced_markdown"}
	for _, w := range c.out {
		if c.call == nil && !slices.Contains(messages, w.output) {
			c.json("rows", table, mapRows(loaded.key(table, "documents").expression(), "", row))
			break
		}
	}
	c.give(loaded, messages...)
}

func readFile(c *component) {
	if place := c.choice("storage_location"); place != "" && place != "Local" || c.wired("file_path") || c.uses("path") {
		c.unsupported("It reads or gives a path on Langflow's host or in a cloud drive. Use load_document with the run's files, a URL or S3.")
		return
	}
	c.entry.Differs("An export does not hold its files, so it reads those of the run: attach them with --file.")
	if c.ignores("advanced_mode"); c.uses("dataframe", "json") {
		c.entry.Differs("It gives one row of text for each file, also for CSV and JSON.")
	}
	c.documents(c.add("load_document", draft.Fields("file", "run.files")), `{"text": row["text"], "file_path": row["title"]}`)
}

// usualErrors are the statuses that an API Request passes on instead of failing.
var usualErrors = []value.Value{400, 401, 403, 404, 409, 422, 429, 500, 502, 503}

func apiRequest(c *component) {
	field := c.named("url_input", "urls", "url")
	var address draft.Text
	if c.wired(field) || c.call != nil && len(c.texts(field)) == 0 {
		address = c.subject(field)
	} else if addresses := c.texts(field); len(addresses) == 1 {
		address = draft.Literal(c.cleanURL(addresses[0]))
	} else {
		c.unsupported("It has %d addresses, and an http node takes one. In Langflow, a cURL command fills the address once it is refreshed.", len(addresses))
		return
	}
	origin, _ := address.Constant()
	connection, headers, ok := c.splitHeaders("http", origin, c.pairs("headers"))
	if !ok {
		c.unsupported("It sends a key to an address that is known only during a run. Put the key in a connection for one origin, and use http with that.")
		return
	}
	method := strings.ToUpper(cmp.Or(c.choice("method"), "GET"))
	fields := draft.Fields("method", method, "url", address, "connection", connection, "headers", headers, "query", c.payload("query_params", false))
	if method != "GET" {
		extend(fields, "json", c.payload("body", true))
	}
	c.ignores("save_to_file", "include_httpx_metadata")
	c.entry.Differs("A request that gets no reply, or an unusual error status, fails the node. A private address needs --egress-allow.")
	reply := c.add("http", fields.Set("accept_status", usualErrors))
	if c.call == nil {
		if seconds := c.setting("timeout").Int(0); seconds > 0 {
			c.last().Settings.Set("timeout", fmt.Sprint(seconds, "s"))
		}
		c.value("record", record, draft.Fields("source", address, "status_code", reply.key(message, "status").text, "result", reply.text))
	}
}

// payload is a wired record, or a typed table of keys and values. With decode, a cell that holds JSON is that value.
func (c *component) payload(field string, decode bool) any {
	if c.wired(field) {
		return c.operand(field).text
	}
	pairs := draft.Fields()
	for key, v := range c.pairs(field).All() {
		if text, is := v.(string); is && isSecretField(strings.ToLower(key)) {
			c.Secret(text)
			c.entry.Differs("The value of %s in its %s is a key, and was removed. Send that in a header of a connection.", key, field)
		} else if parsed := parseJSON(text); decode && parsed.Value != nil {
			v = parsed.Value
		}
		pairs.Set(key, draft.EscapeValue(v))
	}
	return pairs
}

func tavily(c *component) {
	c.entry.Differs("It gives each result's title, address and text, with Tavily's default depth and topic, and no answer or images.")
	c.ignores("include_domains", "exclude_domains", "time_range", "include_raw_content")
	c.search(draft.Connection{Type: "tavily", SecretEnv: c.secretVariable("TAVILY_API_KEY", "api_key")})
}

func webSearch(c *component) {
	if mode := c.choice("search_mode"); mode != "" && mode != "Web" {
		c.unsupported("Its mode %s reads a feed, which web_search does not.", mode)
		return
	}
	c.entry.Differs("DuckDuckGo is not called. It searches through the connection web-search, which is set up for Tavily and may be SearXNG or Brave, and gives excerpts, not whole pages.")
	c.search(draft.Connection{Name: "web-search", Type: "tavily", SecretEnv: "TAVILY_API_KEY"})
}

func searxng(c *component) {
	c.ignores("categories")
	c.search(draft.Connection{Type: "searxng", BaseURL: c.cleanURL(c.setting("url").String())})
}

func (c *component) search(conn draft.Connection) {
	found := c.add("web_search", draft.Fields("connection", c.Connection(conn), "query", c.subject(c.named("query", "input_value")), "max_results", c.positive("max_results")))
	if c.call == nil {
		c.json("rows", table, mapRows(found.key(table, "results").expression(), "",
			`{"title": row["title"], "url": row["url"], "link": row["url"], "content": row["text"], "snippet": row["text"], "text": row["text"]}`))
	}
}
