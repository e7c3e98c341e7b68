package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

// fields is metadata or a filter. Values stay JSON, so that long numbers keep their digits.
type fields map[string]json.RawMessage

// flag takes KEY=TEXT or a JSON object, any number of times.
func (f fields) flag() pflag.Value {
	return checkedFlag{"KEY=TEXT", func() string { return "" }, func(text string) error {
		var object fields
		if key, value, ok := strings.Cut(text, "="); ok && key != "" && !strings.HasPrefix(strings.TrimSpace(key), "{") {
			object = fields{key: jsonText(value)}
		} else if json.Unmarshal([]byte(text), &object) != nil {
			return errors.New(`give KEY=TEXT, or a JSON object such as {"year": 2024}`)
		}
		maps.Copy(f, object)
		return nil
	}}
}

func (f fields) encode() string {
	if len(f) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(f) // Every value has been parsed or made as JSON.
	return string(encoded)
}

func jsonText(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // Any string can be encoded.
	return encoded
}

// searching holds the flags of a search.
type searching struct {
	topK                      int
	filter                    fields
	mode                      string
	minScore, rerankThreshold float64
}

func declareSearching(flags *pflag.FlagSet) *searching {
	s := &searching{topK: 4, filter: fields{}}
	flags.Var(count(&s.topK), "top-k", "the most passages")
	flags.Var(s.filter.flag(), "filter", "search only passages with this metadata; a JSON object gives values other than text; may be repeated")
	flags.Var(oneOf(&s.mode, "keyword", "vector", "hybrid"), "mode", "keyword, vector or hybrid; if omitted, hybrid with an embedding model and keyword without")
	flags.Float64Var(&s.minScore, "min-score", 0, "drop passages that the search scores below this `NUMBER`, from 0 to 1")
	flags.Float64Var(&s.rerankThreshold, "rerank-threshold", 0, "drop passages that the reranker scores below this `NUMBER`, from 0 to 1")
	return s
}

func (s *searching) search(ctx context.Context, api *api, name, query string) (*retrievalv1.SearchResponse, error) {
	return api.retrieval.Search(ctx, &retrievalv1.SearchRequest{
		Name: name, Query: query, TopK: new(int32(s.topK)), FilterJson: s.filter.encode(),
		Mode: s.mode, MinScore: s.minScore, RerankThreshold: s.rerankThreshold,
	})
}

func (c *cli) kbSearch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search NAME QUERY",
		Short: "Print the passages that best match a query",
		Example: `  headrace kb search handbook "parental leave" --top-k 10
  headrace kb search handbook refunds --filter team=billing --filter '{"page": 2}'`,
	}
	searching := declareSearching(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		query, err := c.readValue(ctx, args[1])
		if err != nil {
			return err
		}
		found, err := searching.search(ctx, api, args[0], query)
		if err != nil {
			return err
		}
		return c.show(found, func() { c.printPassages(found.GetResults()) })
	})
	return cmd
}

func (c *cli) printPassages(passages []*retrievalv1.SearchResult) {
	if len(passages) == 0 {
		c.stderr.printf("No passage matches.\n")
	}
	for i, p := range passages {
		c.printPassage(i, fmt.Sprintf("%s (score %.2f)", place(p.GetDocumentId(), p.GetMetadataJson()), p.GetScore()), p.GetText())
	}
}

func (c *cli) printPassage(i int, heading, text string) {
	if i > 0 {
		c.stdout.printf("\n")
	}
	c.stdout.printf("[%d] %s\n    %s\n", i+1, heading, strings.ReplaceAll(text, "\n", "\n    "))
}

// place says where a passage can be found.
func place(id, metadata string) string {
	var has struct{ Page int }
	if json.Unmarshal([]byte(metadata), &has) == nil && has.Page > 0 {
		return fmt.Sprintf("%s, page %d", id, has.Page)
	}
	return id
}
