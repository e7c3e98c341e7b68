package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
)

const askInstructions = "Answer the question from the passages alone, briefly and in the question's language. " + cite.Instructions

func (c *cli) kbAsk() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask NAME QUESTION",
		Short: "Answer a question from a knowledge base, with citations",
		Long: `Search a knowledge base, and have the model of --model, or the server's default,
answer from the passages and cite them. Without a model, print the passages.

With --json, the result has the passages as "results" and, from a model, the
"answer" and the numbers of the passages that it cites as "citations".`,
		Example: `  headrace kb ask handbook "How long do refunds take?" --from ./docs
  headrace kb ask handbook "How long do refunds take?" --model openai/gpt-4o-mini`,
	}
	from := cmd.Flags().StringArray("from", nil, "first ingest the new and changed files at `PATH`; may be repeated")
	searching := declareSearching(cmd.Flags())
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		question, err := c.readValue(ctx, args[1])
		if err != nil {
			return err
		}
		var outcome error
		if len(*from) > 0 {
			report, err := c.ingest(ctx, api, &ingesting{settings: &retrievalv1.IngestRequest{Name: args[0]}}, *from)
			if err != nil {
				return err
			}
			c.stderr.printf("%s\n", ingestSummary(args[0], report))
			outcome = ingestOutcome(report)
		}
		found, err := searching.search(ctx, api, args[0], question)
		if err == nil {
			err = c.answerFrom(ctx, api, question, found)
		}
		if err != nil {
			return err
		}
		return outcome
	})
	return cmd
}

func (c *cli) answerFrom(ctx context.Context, api *api, question string, found *retrievalv1.SearchResponse) error {
	passages := found.GetResults()
	if len(passages) == 0 {
		return c.show(found, func() { c.printPassages(nil) })
	}
	answer, err := c.streamAnswer(ctx, api, question, passages)
	if c.platform.Model == "" && fault.Reason(fault.Relay(err)) == "MODEL_NOT_CONFIGURED" {
		return c.show(found, func() {
			c.printPassages(passages)
			c.stderr.printf("\nFor an answer that cites these passages, add a model, as in --model openai/gpt-4o-mini.\n")
		})
	}
	if err != nil {
		return err
	}
	cited := cite.Cited(answer, len(passages))
	if c.json {
		return c.printAnswerJSON(found, answer, cited)
	}
	if len(cited) == 0 {
		c.stderr.printf("The answer cites no passage.\n")
		return nil
	}
	c.stdout.printf("\n")
	for _, n := range cited {
		c.stdout.printf("[%d] %s\n", n, place(passages[n-1].GetDocumentId(), passages[n-1].GetMetadataJson()))
	}
	return nil
}

// streamAnswer prints the answer as it comes, unless under --json, and returns it.
func (c *cli) streamAnswer(ctx context.Context, api *api, question string, passages []*retrievalv1.SearchResult) (string, error) {
	var prompt, answer strings.Builder
	for i, p := range passages {
		prompt.WriteString(cite.Quote(i+1, place(p.GetDocumentId(), p.GetMetadataJson()), p.GetText()) + "\n\n")
	}
	message := func(role, text string) *modelv1.Message {
		return &modelv1.Message{Role: role, Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: text}}}}
	}
	stream, err := api.models.Chat(ctx, &modelv1.ChatRequest{Model: c.platform.Model, Messages: []*modelv1.Message{
		message("system", askInstructions), message("user", prompt.String()+"Question: "+question),
	}})
	for err == nil {
		var chunk *modelv1.ChatChunk
		chunk, err = stream.Recv()
		if answer.WriteString(chunk.GetText()); !c.json {
			c.stdout.printf("%s", chunk.GetText())
		}
	}
	if !c.json && answer.Len() > 0 && !strings.HasSuffix(answer.String(), "\n") {
		c.stdout.printf("\n")
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer.String(), err
}

func (c *cli) printAnswerJSON(found *retrievalv1.SearchResponse, answer string, cited []int) error {
	encoded, err := apijson.Marshal(found)
	if err != nil {
		return err
	}
	var result struct {
		Answer    string          `json:"answer"`
		Citations []int           `json:"citations"`
		Results   json.RawMessage `json:"results"`
	}
	if err := json.Unmarshal(encoded, &result); err != nil {
		return err
	}
	result.Answer, result.Citations = answer, cited
	if encoded, err = json.Marshal(result); err == nil {
		c.printJSON(encoded)
	}
	return err
}
