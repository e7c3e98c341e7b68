package importtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/searchfake"
	"github.com/headrace-dev/headrace/internal/value"
)

var scheme = regexp.MustCompile(`(?i)^\s*https?://`)

// redirect rewrites a flow file so that it reaches nothing but the mock.
func (b *Bench) redirect(text string) string {
	lim := limits.Default()
	documents, problems := tree.Read("flow", text, tree.Limits{Nesting: lim.Nesting, Bytes: lim.FlowBytes, Documents: lim.Nodes})
	if len(problems) > 0 {
		b.t.Fatalf("line %d: %s", problems[0].Line, problems[0].Message)
	}
	var out []string
	for _, document := range documents {
		doc := document.Root.Value().(*value.Object)
		switch value.Field(doc, "kind") {
		case "connection":
			b.redirectConnection(doc)
		case "knowledge_base":
			doc = without(doc, "store", "reranker")
			b.redirectModel(doc, "embedding_model")
		default:
			b.redirectNodes(doc, "nodes")
		}
		out = append(out, string(value.JSON(doc)))
	}
	return strings.Join(out, "\n---\n")
}

func (b *Bench) redirectConnection(doc *value.Object) {
	switch kind := value.Text(value.Field(doc, "type")); kind {
	case "searxng", "tavily", "brave":
		address := searchfake.New(b.t, kind)
		b.allow = append(b.allow, scheme.ReplaceAllString(address, ""))
		doc.Set("base_url", address)
	case "http", "mcp":
		doc.Set("base_url", b.local(value.Text(value.Field(doc, "base_url"))))
	default:
		// Models are called through the environment's connection, and nothing stands in for a database.
		doc.Set("type", "openai").Set("base_url", b.URL+modelPath)
	}
}

func (b *Bench) local(address string) string {
	return b.URL + "/" + scheme.ReplaceAllString(address, "")
}

func (b *Bench) redirectModel(fields *value.Object, key string) {
	if model, is := value.Field(fields, key).(string); is {
		fields.Set(key, "openai/"+model)
	}
}

// redirectNodes rewrites a list of nodes or of tools.
func (b *Bench) redirectNodes(parent *value.Object, key string) {
	for _, item := range (draft.Any{Value: parent}).Get(key).List() {
		node := item.Value.(*value.Object)
		for _, kind := range node.Keys() {
			fields, is := value.Field(node, kind).(*value.Object)
			if !is || slices.Contains([]string{"parameters", "default_value"}, kind) {
				continue
			}
			b.redirectModel(fields, "model")
			if kind == "agent" {
				b.redirectNodes(fields, "tools")
			}
			address, has := value.Field(fields, "url").(string)
			switch {
			case kind == "code":
				node.Set(kind, without(fields, "network", "dependencies"))
			case scheme.MatchString(address):
				fields.Set("url", b.local(address))
			case value.Field(fields, "connection") != nil && !strings.HasPrefix(address, "{"):
			case has:
				fields.Set("url", b.URL+"/any?url="+address)
			case kind == "load_document" && value.Field(fields, "file") == nil:
				fields.Set("url", b.URL+"/any?url={current_output}")
			}
		}
	}
}

func without(fields *value.Object, keys ...string) *value.Object {
	kept := value.NewObject(fields.Len())
	for key, v := range fields.All() {
		if !slices.Contains(keys, key) {
			kept.Set(key, v)
		}
	}
	return kept
}
