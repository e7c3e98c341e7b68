package langflow

import (
	"cmp"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// knowledgeBase names the knowledge base that stands for a component's collection.
func (c *component) knowledgeBase() string {
	collection := draft.Slug(cmp.Or(c.choice("knowledge_base", "collection_name", "index_name", "table_name", "existing_collections"), c.builder.flow.Name), "knowledge")
	model := ""
	for _, w := range c.in {
		if w.inline {
			c.read[w.field] = true
			var problem string
			if model, problem = w.from.modelName(); problem != "" {
				w.from.entry.Unsupported("%s", problem)
			}
			w.from.ignores("dimensions")
		}
	}
	if c.knowledgeBases[collection] == "" && model != "" {
		c.knowledgeBases[collection] = c.Document("knowledge_base", collection, draft.Fields("embedding_model", model))
	}
	name := cmp.Or(c.knowledgeBases[collection], collection)
	c.entry.Differs("Its store is not contacted, and an export holds no documents. It uses Headrace's knowledge base %s, which starts empty.", name)
	if c.knowledgeBases[collection] == "" {
		c.entry.Differs("That is searched by keyword, until a knowledge_base document gives it an embedding_model.")
	}
	return name
}

// vectorStore stores what is wired to it, and then searches if its results are wanted.
func vectorStore(c *component) {
	name, data := c.knowledgeBase(), c.named("ingest_data", "input_df", "vector_store_inputs")
	searches := c.call != nil || len(c.out) > 0 && !c.is("KnowledgeIngestion", "KBIngestion") && c.choice("mode") != "Ingest" || !c.wired(data)
	if c.wired(data) && c.call == nil {
		// A row without text is stored as its JSON.
		rows := c.json("documents", table, mapRows(concatenated(c.operands(data)), "", `{"text": row["text"] if "text" in row else row | tojson}`))
		key, _ := rows.text.Key()
		c.entry.Differs("It stores each row's text, without its other columns.")
		c.shaped(record, c.addAs(map[bool]string{true: "ingest"}[searches], "ingest", draft.Fields("knowledge_base", name, "documents", key)))
	}
	if !searches {
		return
	}
	c.ignores("advanced_search_filter", "search_filter", "search_score_threshold", "reranker", "include_embeddings")
	query := c.subject(c.named("search_query", "search_input"))
	if c.wired("lexical_terms") {
		c.entry.Differs("Its lexical terms are added to the query.")
		query = draft.Join(query, draft.Literal(" "), c.text("lexical_terms"))
	}
	found := c.add("retrieve", draft.Fields("knowledge_base", name, "query", query, "top_k", c.positive("number_of_results", "top_k")))
	if c.call == nil {
		c.json("rows", table, mapRows(found.key(table, "results").expression(), "",
			`dict(row["metadata"] or {}, text=row["text"], content=row["text"], score=row["score"])`))
	}
}

func textEmbedder(c *component) {
	var model, problem string
	for _, w := range c.wires("embedding_model") {
		model, problem = w.from.modelName()
	}
	if model == "" {
		c.unsupported("%s", cmp.Or(problem, "No embedding model is chosen for it."))
		return
	}
	text := c.subject("message")
	if vector := c.add("embed", draft.Fields("model", model, "text", text)); c.call == nil {
		c.value("record", record, draft.Fields("text", text, "embeddings", vector.text))
	}
}
