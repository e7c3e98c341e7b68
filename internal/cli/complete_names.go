package cli

import (
	"context"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// namer lists one page of names, each with a description after a tab if it has one. A failure gives none.
type namer func(context.Context, *api) []string

// argumentNames returns nil for an argument that is not the name of something that exists.
func argumentNames(cmd *cobra.Command, placeholder string, at int) namer {
	switch group := cmd.Parent().Name(); {
	case placeholder == "FILE-OR-NAME":
		return definitionNames(flow.KindFlow)
	case placeholder == "RUN" || group == "runs" && placeholder == "ID":
		return runNames
	case placeholder == "KEY-NAME" || group == "keys" && cmd.Name() == "delete":
		return keyNames
	case at > 0 || cmd.Name() == "create":
		return nil
	case placeholder == "POLICY":
		return func(ctx context.Context, api *api) []string {
			return append(definitionNames(flow.KindGuardrail)(ctx, api), "pii", "secrets")
		}
	case placeholder == "CONNECTION" || group == "connections":
		return definitionNames(flow.KindConnection)
	case group == "flows":
		kind, _ := cmd.Flags().GetString("kind")
		return definitionNames(kind)
	default:
		return map[string]namer{"approvals": approvalNames, "kb": baseNames, "workspaces": workspaceNames}[group]
	}
}

func flagNames(cmd *cobra.Command, flag string) namer {
	switch {
	case flag == "flow":
		return definitionNames(flow.KindFlow)
	case flag == "run" && cmd.Name() != "test":
		return runNames
	}
	return nil
}

func each[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func definitionNames(kind string) namer {
	return func(ctx context.Context, api *api) []string {
		if kind == flow.KindFlow || kind == "" { // Every role may list these.
			page, _ := api.flows.ListFlows(ctx, &registryv1.ListFlowsRequest{PageSize: rpc.LargestPage})
			return each(page.GetFlows(), (*registryv1.Definition).GetName)
		}
		page, _ := api.definitions.ListDefinitions(ctx, &registryv1.ListDefinitionsRequest{Kind: kind, PageSize: rpc.LargestPage})
		return each(page.GetDefinitions(), (*registryv1.Definition).GetName)
	}
}

func runNames(ctx context.Context, api *api) []string {
	page, _ := api.runs.ListRuns(ctx, &executorv1.ListRunsRequest{})
	return each(page.GetRuns(), func(run *executorv1.Run) string {
		return run.GetId() + "\t" + oneLine(run.GetFlow()+", "+stateName(run.GetState())+", "+localTime(run.GetCreateTime()))
	})
}

func approvalNames(ctx context.Context, api *api) []string {
	page, _ := api.approvals.ListApprovals(ctx, &executorv1.ListApprovalsRequest{PageSize: rpc.LargestPage})
	return each(page.GetApprovals(), func(a *executorv1.Approval) string { return a.GetId() + "\t" + oneLine(a.GetNode()) })
}

func baseNames(ctx context.Context, api *api) []string {
	page, _ := api.retrieval.ListKnowledgeBases(ctx, &retrievalv1.ListKnowledgeBasesRequest{PageSize: rpc.LargestPage})
	return each(page.GetKnowledgeBases(), (*retrievalv1.KnowledgeBase).GetName)
}

func keyNames(ctx context.Context, api *api) []string {
	keys, _ := allKeys(ctx, api)
	return each(keys, (*registryv1.Key).GetName)
}

func workspaceNames(ctx context.Context, api *api) []string {
	page, _ := api.workspaces.ListWorkspaces(ctx, &registryv1.ListWorkspacesRequest{PageSize: rpc.LargestPage})
	return each(page.GetWorkspaces(), (*registryv1.Workspace).GetName)
}
