package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

func (c *cli) kbCommand() *cobra.Command {
	return group("kb", "Fill, search and ask knowledge bases",
		c.kbIngest(), c.kbSearch(), c.kbAsk(), c.kbList(), c.kbDocuments(), c.kbDelete())
}

func (c *cli) kbList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the knowledge bases",
		RunE: c.calling(func(ctx context.Context, api *api, _ []string) error {
			bases, _, err := collect(0, func(size int32, token string) ([]*retrievalv1.KnowledgeBase, string, error) {
				page, err := api.retrieval.ListKnowledgeBases(ctx, &retrievalv1.ListKnowledgeBasesRequest{PageSize: size, PageToken: token})
				return page.GetKnowledgeBases(), page.GetNextPageToken(), err
			})
			if err != nil {
				return err
			}
			return c.show(&retrievalv1.ListKnowledgeBasesResponse{KnowledgeBases: bases}, func() {
				table(c.stdout, "NAME DOCUMENTS CHUNKS UPDATED MODEL", bases, func(b *retrievalv1.KnowledgeBase) []string {
					return []string{b.GetName(), fmt.Sprint(b.GetDocumentCount()), fmt.Sprint(b.GetChunkCount()), localTime(b.GetUpdateTime()), b.GetEmbeddingModel()}
				})
			})
		}),
	}
}

func (c *cli) kbDocuments() *cobra.Command {
	return &cobra.Command{
		Use:   "documents NAME [ID]",
		Short: "List a knowledge base's documents, or print the chunks of one",
		RunE: c.calling(func(ctx context.Context, api *api, args []string) error {
			if len(args) > 1 {
				return c.showDocument(ctx, api, args[0], args[1])
			}
			documents, err := allDocuments(ctx, api, args[0])
			if err != nil {
				return err
			}
			return c.show(&retrievalv1.ListDocumentsResponse{Documents: documents}, func() {
				table(c.stdout, "ID CHUNKS UPDATED TITLE", documents, func(d *retrievalv1.Document) []string {
					return []string{d.GetId(), fmt.Sprint(d.GetChunkCount()), localTime(d.GetUpdateTime()), oneLine(d.GetTitle())}
				})
			})
		}),
	}
}

func (c *cli) showDocument(ctx context.Context, api *api, name, id string) error {
	document, err := api.retrieval.GetDocument(ctx, &retrievalv1.GetDocumentRequest{Name: name, Id: id})
	if err != nil {
		return err
	}
	return c.show(document, func() {
		for i, chunk := range document.GetChunks() {
			c.printPassage(i, place(id, chunk.GetMetadataJson()), chunk.GetText())
		}
	})
}

func allDocuments(ctx context.Context, api *api, name string) ([]*retrievalv1.Document, error) {
	documents, _, err := collect(0, func(size int32, token string) ([]*retrievalv1.Document, string, error) {
		page, err := api.retrieval.ListDocuments(ctx, &retrievalv1.ListDocumentsRequest{Name: name, PageSize: size, PageToken: token})
		return page.GetDocuments(), page.GetNextPageToken(), err
	})
	return documents, err
}

func (c *cli) kbDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete NAME [ID]",
		Short:   "Delete a knowledge base, or with ID one of its documents",
		Example: "  headrace kb delete handbook docs/old.pdf\n  headrace kb delete handbook",
	}
	force := cmd.Flags().Bool("force", false, "delete the knowledge base even if its outside store cannot delete the vectors")
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		if len(args) > 1 {
			deleted, err := api.retrieval.DeleteDocument(ctx, &retrievalv1.DeleteDocumentRequest{Name: args[0], Id: args[1]})
			if err != nil {
				return err
			}
			return c.show(deleted, func() { c.stdout.printf("document %s deleted\n", args[1]) })
		}
		deleted, err := api.retrieval.DeleteKnowledgeBase(ctx, &retrievalv1.DeleteKnowledgeBaseRequest{Name: args[0], Force: *force})
		if err != nil {
			return err
		}
		return c.show(deleted, func() { c.stdout.printf("knowledge base %s deleted\n", args[0]) })
	})
	return cmd
}
