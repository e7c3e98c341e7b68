package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

// The statuses of a document. The service gives the first, and the command adds the others.
const (
	statusFailed  = "failed"
	statusSkipped = "skipped"
	statusPruned  = "pruned"
)

// ingesting holds the flags of an ingest.
type ingesting struct {
	settings *retrievalv1.IngestRequest
	metadata fields
	prune    bool
}

func (c *cli) kbIngest() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ingest NAME PATH...",
		Short: "Put files and folders into a knowledge base",
		Long: `Put files and folders into a knowledge base, which is made if it is new.

A document's id is its path from the current folder. Unchanged documents are
passed over, so the command can be repeated. In a .jsonl file, each line with
"text" is a document, and may have "id" or "_id", "title" and "metadata".
A file that cannot be read is named, the others go in, and the exit code is 1.`,
		Example: `  headrace kb ingest handbook ./docs --prune
  headrace kb ingest papers corpus.jsonl --embedding-model openai/text-embedding-3-small`,
	}
	in := &ingesting{settings: &retrievalv1.IngestRequest{}, metadata: fields{}}
	cmd.Flags().Var(in.metadata.flag(), "metadata", "give every document this metadata; a JSON object gives values other than text; may be repeated")
	cmd.Flags().Var(optionalCount(&in.settings.ChunkSize), "chunk-size", "the most characters in a chunk; 1000 if omitted")
	cmd.Flags().Var(optionalCount(&in.settings.Overlap), "overlap", "the most characters that a chunk repeats; 15% of the size, up to 150, if omitted")
	cmd.Flags().StringVar(&in.settings.EmbeddingModel, "embedding-model", "", "embed the chunks with this `CONNECTION/MODEL`, which the knowledge base remembers")
	cmd.Flags().BoolVar(&in.prune, "prune", false, "delete the documents that came from these paths and are no longer there")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		in.settings.Name = args[0]
		report, err := c.ingest(ctx, api, in, args[1:])
		if err != nil {
			return err
		}
		if err := c.show(report, func() { c.stdout.printf("%s\n", ingestSummary(args[0], report)) }); err != nil {
			return err
		}
		return ingestOutcome(report)
	})
	return cmd
}

// ingest names each file that fails on standard error, and returns what became of all.
func (c *cli) ingest(ctx context.Context, api *api, in *ingesting, paths []string) (*retrievalv1.IngestResponse, error) {
	report := &retrievalv1.IngestResponse{Progress: &retrievalv1.IngestProgress{}}
	reader := &documentReader{cli: c, metadata: in.metadata, seen: map[string]string{}}
	files := reader.find(paths)
	if len(files)+len(reader.unread) == 0 {
		return nil, misuse("there is no document in %s", strings.Join(paths, ", "))
	}
	var err error
	if len(files) > 0 {
		found := *reader
		// Documents that an earlier try stored are found unchanged.
		err = api.patience.Do(ctx, func() error {
			*reader, report.Results = found, nil
			reader.seen = map[string]string{}
			return c.streamDocuments(ctx, api, proto.CloneOf(in.settings), report, func(send func(*retrievalv1.Source) error) error {
				return reader.read(files, send)
			})
		})
	}
	for _, result := range reader.passedOver {
		c.stderr.printf("%s\n", describeResult(result))
		report.Results = append(report.Results, result)
		if result.GetStatus() == statusFailed {
			report.Progress.Failed++
		}
	}
	if err == nil && in.prune && len(files) > 0 {
		err = prune(ctx, api, in.settings.GetName(), reader, report)
	}
	return report, err
}

func (c *cli) streamDocuments(ctx context.Context, api *api, settings *retrievalv1.IngestRequest, report *retrievalv1.IngestResponse,
	read func(send func(*retrievalv1.Source) error) error,
) error {
	both, ctx := errgroup.WithContext(ctx)
	stream, err := api.retrieval.StreamIngest(ctx)
	if err != nil {
		return err
	}
	both.Go(func() error {
		next, size := settings, 0
		err := read(func(source *retrievalv1.Source) error {
			next.Documents = append(next.Documents, source)
			if size += len(source.GetData()) + len(source.GetText()) + len(source.GetMetadataJson()); size < pieceBytes {
				return ctx.Err()
			}
			full := next
			next, size = &retrievalv1.IngestRequest{}, 0
			return stream.Send(full)
		})
		if err == nil {
			err = stream.Send(next)
		}
		// On io.EOF the service has answered early, and its answer says why.
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return stream.CloseSend()
	})
	both.Go(func() error {
		line := progress{to: c.stderr}
		defer line.hide()
		for {
			update, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			for _, result := range update.GetResults() {
				if result.GetStatus() == statusFailed {
					line.hide()
					c.stderr.printf("%s\n", describeResult(result))
				}
			}
			report.Results, report.Usage = append(report.Results, update.GetResults()...), update.GetUsage()
			if update.GetProgress() != nil {
				report.Progress = update.GetProgress()
			}
			if c.StderrTerminal {
				line.write(fmt.Sprintf("… %d documents, %d chunks", len(report.GetResults()), max(report.GetProgress().GetChunks(), report.GetProgress().GetEmbedded())))
			}
		}
	})
	return both.Wait()
}

func prune(ctx context.Context, api *api, name string, reader *documentReader, report *retrievalv1.IngestResponse) error {
	documents, err := allDocuments(ctx, api, name)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if !reader.gone(document) {
			continue
		}
		if _, err := api.retrieval.DeleteDocument(ctx, &retrievalv1.DeleteDocumentRequest{Name: name, Id: document.GetId()}); err != nil {
			return err
		}
		report.Results = append(report.Results, &retrievalv1.IngestResult{Id: document.GetId(), Status: statusPruned})
	}
	return nil
}

func describeResult(result *retrievalv1.IngestResult) string {
	return fmt.Sprintf("%s: %s: %s", result.GetStatus(), result.GetId(), strings.TrimPrefix(result.GetMessage(), result.GetId()+": "))
}

func ingestSummary(name string, report *retrievalv1.IngestResponse) string {
	counts := map[string]int{}
	for _, result := range report.GetResults() {
		counts[result.GetStatus()]++
	}
	summary := fmt.Sprintf("%s: %d stored", name, counts["stored"])
	for _, status := range []string{"unchanged", statusPruned, statusSkipped, statusFailed} {
		if counts[status] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	return fmt.Sprintf("%s; chunks: %d", summary, report.GetProgress().GetChunks())
}

func ingestOutcome(report *retrievalv1.IngestResponse) error {
	if report.GetProgress().GetFailed() > 0 {
		return exit(exitFailed)
	}
	return nil
}
