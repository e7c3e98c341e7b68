package langflow_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

func branching(operator, match string) *canvas {
	return chat().add("No", "ChatOutput", nil).add("Both", "ChatOutput", nil).
		add("If", "ConditionalRouter", object{"operator": operator, "match_text": match, "case_sensitive": false, "true_case_message": "", "false_case_message": "no"}).
		add("Greeting", "Prompt", prompt("Dear")).add("Yes", "Prompt", prompt("{a} {b}", "a", "b")).add("Join", "CombineText", nil).
		wire("In.message If.input_text", "Greeting.prompt Yes.a", "If.true_result Yes.b", "Yes.prompt Out.input_value", "If.false_result No.input_value",
			"If.true_result Join.text1", "If.false_result Join.text2", "Join.combined_text Both.input_value")
}

func TestIfElseStopsAllThatItsLosingBranchFeeds(t *testing.T) {
	b := importtest.New(t)
	for _, c := range []struct {
		operator, match, input string
		holds                  bool
	}{
		{"contains", "refund", "A REFUND", true}, {"contains", "refund", "hello", false},
		{"regex", `a|b\d{2}`, "b12 c", true}, {"regex", `a|b\d{2}`, "c b12", false}, {"regex", "(", "(", false},
		{"greater than or equal", "5", "5.0", true}, {"less than", "5", "few", false},
	} {
		want := object{"No": "no"}
		if c.holds {
			want = object{"Out": "Dear " + c.input}
		}
		same(t, run(t, b, branching(c.operator, c.match), c.input).Outputs, want)
	}
	has(t, entry(importtest.Import(t, branching("equals", "").String()), "Join"), "never runs")
}

func cycle() *canvas {
	return chat().add("Mark", "TextInput", object{"input_value": "!"}).add("Grow", "Prompt", prompt("{last}{word}", "last", "word")).
		add("Tail", "CombineText", nil).add("If", "ConditionalRouter", object{"operator": "contains", "match_text": "a!a!", "max_iterations": 3}).
		wire("In.message Grow.word", "Grow.prompt Tail.text1", "Mark.text Tail.text2", "Tail.combined_text If.input_text", "If.false_result Grow.last", "If.true_result Out.input_value")
}

func TestACycleEndsAtAMatchOrAtItsCap(t *testing.T) {
	b := importtest.New(t)
	same(t, run(t, b, cycle(), "a").Output, "a!a!")
	same(t, run(t, b, cycle(), "b").Output, "b!b!b!")
}

func TestACycleWithoutAnEndIsUnsupported(t *testing.T) {
	c := chat().add("A", "Prompt", prompt("{x}", "x")).add("B", "Prompt", prompt("{x}", "x")).wire("A.prompt B.x", "B.prompt A.x", "B.prompt Out.input_value")
	has(t, entry(importtest.Import(t, c.String()), "A"), "unsupported", "cycle")
}

func looping() *canvas {
	return chat().add("Papers", "ArXivComponent", object{"max_results": 2, "search_type": "title"}).add("Each", "LoopComponent", nil).
		add("Row", "ParserComponent", object{"pattern": "{title} {authors}"}).add("Style", "Prompt", prompt("Be brief")).
		add("Model", "OpenAIModel", object{"model_name": "gpt-4o"}).add("All", "ParserComponent", object{"pattern": "<{text}>", "sep": "|"}).
		wire("In.message Papers.search_query", "Papers.dataframe Each.data", "Each.item Row.input_data", "Row.parsed_text Model.input_value",
			"Style.prompt Model.system_message", "Model.text_output Each.item", "Each.done All.input_data", "All.parsed_text Out.input_value")
}

func TestALoopCollectsItsItemsAndReadsFromOutside(t *testing.T) {
	b := importtest.New(t)
	b.Web = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, atomFeed) }
	b.Answer = func(chat importtest.Chat) string { return chat.System + ": " + chat.Prompt }
	same(t, run(t, b, looping(), "mills").Output, "<Be brief: Tides & mills ['A', 'B']>|<Be brief: Weirs []>")
	has(t, b.Hits()[0].Target, "/export.arxiv.org/api/query?", "search_query=ti%3Amills")
}

type text string

func (t text) String() string { return string(t) }

func TestAFlowOfTheSameProjectIsASubflow(t *testing.T) {
	parent := chat().add("Run", "RunFlow", object{"flow_name_selected": "Child", "ChatInput-x~input_value": ""}).
		wire("In.message Run.ChatInput-x~input_value", "Run.flow_outputs_message Out.input_value")
	child := chat().add("P", "Prompt", prompt("[{x}]", "x")).wire("In.message P.x", "P.prompt Out.input_value")
	same(t, run(t, importtest.New(t), text(encode(object{"flows": []any{parent.flow("Parent"), child.flow("Child")}})), "hi").Output, "[hi]")
	has(t, entry(importtest.Import(t, parent.String()), "Run"), "unsupported", "subflow: {flow: child}")
}

func TestAGroupIsOpened(t *testing.T) {
	inner := new(canvas).add("P", "Prompt", prompt("{a}{b}", "a", "b"))
	c := chat().wire("In.message G.a_P", "G.out Out.input_value")
	c.nodes = append(c.nodes, object{"id": "G", "data": object{"type": "GroupNode", "node": object{
		"flow":     inner.flow("Group"),
		"outputs":  []any{object{"name": "out", "proxy": object{"id": "P", "name": "prompt"}}},
		"template": object{"a_P": object{"proxy": object{"id": "P", "field": "a"}}, "b_P": object{"value": "?", "proxy": object{"id": "P", "field": "b"}}},
	}}})
	same(t, run(t, importtest.New(t), c, "why").Output, "why?")
}

func retrieval() *canvas {
	store := object{"collection_name": "Notes", "number_of_results": 1}
	return chat().add("File", "File", nil).add("Split", "SplitText", object{"chunk_size": 20, "chunk_overlap": 0, "separator": `\n`}).
		add("Embed", "OpenAIEmbeddings", object{"model": "text-embedding-3-small"}).add("Store", "Chroma", store).add("Search", "Chroma", store).
		add("Text", "ParseData", object{"template": "{text}"}).add("Stray", "Prompt", prompt("x")).
		wire("File.message Split.data_inputs", "Split.dataframe Store.ingest_data", "Embed.embeddings Store.embedding", "Embed.embeddings Search.embedding",
			"In.message Search.search_query", "Search.search_results Text.data", "Text.text Out.input_value")
}

func TestAnUnconnectedPartIsAFlowOfItsOwn(t *testing.T) {
	b, imported := importtest.New(t), importtest.Import(t, retrieval().String())
	has(t, entry(imported, "Stray"), "wired to nothing")
	has(t, imported.GetText(), "embedding_model: openai/text-embedding-3-small")
	_, ingesting, _ := strings.Cut(imported.GetText(), "---\n")
	same(t, b.Run(ingesting, "--file", b.File("notes.txt", "zebras graze\nmills hold water")).State, "SUCCEEDED")
	same(t, run(t, b, retrieval(), "zebras").Output, "zebras graze")
}
