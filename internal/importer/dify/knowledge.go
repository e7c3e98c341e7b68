package dify

import (
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// passages is the output, which Dify does not have, that holds the joined text of what a search found.
const passages = "passages"

// knowledgeBase names the knowledge base that stands for one of Dify's, whose id means nothing outside it.
func (c *converter) knowledgeBase(n *node, id string) string {
	if c.knowledgeBases[id] == "" {
		name := c.Name + "-knowledge"
		if len(c.knowledgeBases) > 0 {
			name += "-" + strconv.Itoa(len(c.knowledgeBases)+1)
		}
		c.knowledgeBases[id] = name
	}
	n.entry.Differs("The export holds no documents. Add them with: headrace kb ingest %s PATH", c.knowledgeBases[id])
	return c.knowledgeBases[id]
}

func (c *converter) retrieval(n *node) {
	query, settings := c.read(n, selectorOf(n.data.Get("query_variable_selector"))), n.data.Get("multiple_retrieval_config")
	topK, filter := min(max(settings.Get("top_k").Int(4), 1), 1000), c.metadataFilter(n)
	ids := n.data.Get("dataset_ids").List()
	if len(ids) == 0 {
		ids = []draft.Any{{}}
	}
	var found []string
	for i, id := range ids {
		fields := draft.Fields("knowledge_base", c.knowledgeBase(n, id.String()), "top_k", topK, "filter", filter).Set("query", query.Field())
		if i < len(ids)-1 {
			found = append(found, draft.Variable(c.helper(n, strconv.Itoa(i+1), "retrieve", fields), "results"))
			continue
		}
		c.work(n, "retrieve", fields)
		found = append(found, draft.Variable(n.name, "results"))
	}
	if threshold, _ := settings.Get("score_threshold").Number(); threshold > 0 || settings.Get("reranking_enable").Bool() {
		n.entry.Differs("Its reranking and score threshold are left out, as scores differ between engines. See the knowledge base's reranker, and min_score.")
	}
	best := found[0]
	if len(found) > 1 {
		best = "((" + strings.Join(found, " + ") + `) | sort(attribute="score", reverse=true))[:` + strconv.Itoa(topK) + "]"
		n.entry.Differs("All its knowledge bases are searched, and the best scores win.")
	} else {
		n.outputs[passages], n.passes = output{key: []string{n.name, "output"}}, passages
	}
	n.outputs["result"] = output{kind: "array[object]", template: "[{% for hit in " + best + ` or [] %}{{ {"content": hit.text, "title": hit.metadata.title | default(hit.document_id), ` +
		`"metadata": {"score": hit.score, "document_id": hit.document_id, "doc_metadata": hit.metadata} } | tojson }}{{ "," if not loop.last }}{% endfor %}]`}
}

// metadataFilter carries over a filter of equalities. Any other makes the node unsupported, since leaving it out would widen the search.
func (c *converter) metadataFilter(n *node) *value.Object {
	filter, written := draft.Fields(), n.data.Get("metadata_filtering_conditions")
	switch n.data.Get("metadata_filtering_mode").String() {
	case "automatic":
		n.entry.Differs("No model works out a metadata filter, so all documents are searched.")
	case "manual":
		conditions := written.Get("conditions").List()
		for _, condition := range conditions {
			name, with := condition.Get("name").String(), condition.Get("value")
			_, repeated := filter.Get(name)
			if operator := operatorOf(condition); repeated || operator != "is" && operator != "=" || len(conditions) > 1 && written.Get("logical_operator").String() == "or" {
				c.helper(n, "filter", draft.KindUnsupported, n.entry.Unsupported("Its filter on %s is more than equalities that must all hold.", fault.Quote(name)))
				break
			}
			if text, is := with.Value.(string); is {
				filter.Set(name, c.text(n, text).Field())
			} else {
				filter.Set(name, with.Value)
			}
		}
	}
	return filter
}

func (c *converter) documents(n *node) {
	s := selectorOf(n.data.Get("variable_selector"))
	c.work(n, "load_document", draft.Fields("file", c.key(n, s)))
	n.entry.Differs("This platform's readers lay the text out in their own way, and a file without text fails the node.")
	if n.data.Get("is_array_file").Bool() || c.kindOf(s).isList() {
		n.outputs["text"] = output{kind: "array[string]", template: asJSON(draft.Variable(n.name, "documents") + ` | map(attribute="text") | list`)}
		return
	}
	n.outputs["text"], n.passes = output{key: []string{n.name, "output"}}, "text"
}
