package langflow

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// request adds the one HTTP request that a vendor's component makes.
func (c *component) request(conn draft.Connection, fields *value.Object) operand {
	conn.Type = "http"
	c.entry.Differs("Headrace has no connector for it. It is a plain request to %s, which has not been tried against that service.", conn.BaseURL)
	return c.add("http", fields.Set("connection", c.Connection(conn)))
}

// rowsOf gives a step's reply as the table under one of its keys. A tool gives the whole reply.
func (c *component) rowsOf(reply operand, path, row string) {
	if c.call == nil {
		c.json("rows", table, mapRows(fmt.Sprintf("(%s%s or [])[:%d]", reply.expression(), path, max(1, c.setting("max_results", "k").Int(10))), "", row))
	}
}

func keyHeader(name string) *value.Object { return draft.Fields(name, "{secret}") }

func searchAPI(c *component) {
	query, _ := draft.EscapeValue(c.pairs("search_params")).(*value.Object)
	extend(query, "engine", draft.Literal(cmp.Or(c.choice("engine"), "google")), "q", c.subject("input_value"))
	reply := c.request(draft.Connection{Name: "searchapi", BaseURL: "https://www.searchapi.io", SecretEnv: c.secretVariable("SEARCHAPI_API_KEY", "api_key")},
		draft.Fields("url", "/api/v1/search", "query", query))
	c.rowsOf(reply, `["organic_results"]`, `{"title": row["title"], "link": row["link"], "snippet": row.get("snippet", ""), "text": row.get("snippet", "")}`)
}

func serper(c *component) {
	conn := draft.Connection{Name: "serper", BaseURL: "https://google.serper.dev", Headers: keyHeader("X-API-KEY"), SecretEnv: c.secretVariable("SERPER_API_KEY", "serper_api_key")}
	reply := c.request(conn, draft.Fields("url", "/search", "json", draft.Fields("q", c.subject(c.named("input_value", "query")), "num", c.positive("k"))))
	c.rowsOf(reply, `["organic"]`, `{"title": row["title"], "link": row["link"], "snippet": row.get("snippet", "")}`)
}

func agentQL(c *component) {
	params := draft.Fields("mode", draft.Literal(c.choice("mode")), "wait_for", c.positive("wait_for"), "is_scroll_to_bottom_enabled", c.setting("is_scroll_to_bottom_enabled").Bool())
	body := draft.Fields("url", c.subject("url"))
	if c.wired("query") || !c.typed("query").Empty() {
		extend(body, "query", c.text("query"))
	} else {
		extend(body, "prompt", c.subject("prompt"))
	}
	c.ignores("is_stealth_mode_enabled", "is_screenshot_enabled")
	conn := draft.Connection{Name: "agentql", BaseURL: "https://api.agentql.com", Headers: keyHeader("X-API-Key"), SecretEnv: c.secretVariable("AGENTQL_API_KEY", "api_key")}
	c.shaped(record, c.request(conn, draft.Fields("url", "/v1/query-data", "json", body.Set("params", params))))
}

func apify(c *component) {
	actor := url.PathEscape(strings.ReplaceAll(c.setting("actor_id").String(), "/", "~"))
	input := draft.EscapeValue(c.pairs("run_input"))
	if c.call != nil {
		input = c.argument("run_input").Field()
		c.call.parameters.Set("run_input", draft.Fields("type", "object", "description", "The input of the Apify actor "+c.setting("actor_id").String()+"."))
		c.entry.Differs("The model is not shown the actor's input schema: put that in the tool's parameters.")
	}
	c.ignores("flatten_dataset")
	conn := draft.Connection{Name: "apify", BaseURL: "https://api.apify.com", SecretEnv: c.secretVariable("APIFY_TOKEN", "apify_token")}
	fields := draft.Fields("method", "POST", "url", "/v2/acts/"+actor+"/run-sync-get-dataset-items", "json", input,
		"query", draft.Fields("fields", draft.Literal(strings.ReplaceAll(c.setting("dataset_fields").String(), " ", ""))))
	c.shaped(table, c.request(conn, fields))
}

// atomEntries reads the papers of arXiv's Atom feed, whose expression takes the place of FEED.
const atomEntries = `{% macro part(xml, tag) %}{{ xml.partition("<" ~ tag ~ ">")[2].partition("</" ~ tag ~ ">")[0] | striptags }}{% endmacro -%}
[{% for entry in FEED.split("<entry>")[1:] %}
  {%- set authors = [] %}{% for author in entry.split("<author>")[1:] %}{% set _ = authors.append(part(author, "name")) %}{% endfor %}
  {{ {"id": part(entry, "id"), "title": part(entry, "title"), "summary": part(entry, "summary"), "authors": authors,
      "published": part(entry, "published"), "updated": part(entry, "updated"), "arxiv_url": part(entry, "id"),
      "pdf_url": part(entry, "id").replace("/abs/", "/pdf/")} | tojson }}{{ "" if loop.last else "," }}
{% endfor %}]`

func arxiv(c *component) {
	prefix := cmp.Or(map[string]string{"title": "ti", "abstract": "abs", "author": "au", "cat": "cat"}[c.choice("search_type")], "all")
	query := draft.Fields("search_query", draft.Join(draft.Literal(prefix+":"), c.subject("search_query")), "max_results", c.positive("max_results"))
	feed := c.request(draft.Connection{Name: "arxiv", BaseURL: "https://export.arxiv.org"}, draft.Fields("url", "/api/query", "query", query, "raw", true))
	if c.call == nil {
		c.entry.Differs("Its rows have no comment, journal or categories.")
		c.json("rows", table, strings.Replace(atomEntries, "FEED", feed.expression(), 1))
	}
}

func wikipedia(c *component) {
	conn := draft.Connection{Name: "wikipedia", BaseURL: "https://" + draft.Slug(c.setting("lang").String(), "en") + ".wikipedia.org"}
	c.entry.Differs("It gives each page's introduction, not its whole text.")
	reply := c.request(conn, draft.Fields("url", "/w/api.php", "query", draft.Fields("action", "query", "format", "json", "formatversion", 2,
		"generator", "search", "gsrsearch", c.subject("input_value"), "gsrlimit", c.positive("k"), "prop", "extracts", "exintro", 1, "explaintext", 1)))
	c.rowsOf(reply, `.get("query", {})["pages"]`, `{"title": row["title"], "text": row.get("extract", "")}`)
}
