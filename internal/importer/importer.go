// Package importer translates the exports of other products into flow files. It does no I/O, and runs nothing that an
// export holds.
package importer

import (
	"fmt"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
)

// The reasons for which an import is refused.
const (
	ReasonUnknownFormat = "UNKNOWN_FORMAT"
	ReasonInvalidExport = "INVALID_EXPORT"
)

// edgesPerNode is how many edges an export may have for each node that it may have.
const edgesPerNode = 4

// Import translates an export. The file that it returns is valid.
func Import(source *flowv1.Source, lim limits.Limits) (*registryv1.ImportFlowResponse, error) {
	export, err := read(source, lim)
	if err != nil {
		return nil, err
	}
	format, err := recognise(export)
	if err != nil {
		return nil, err
	}
	if nodes, edges := format.size(export); nodes > lim.Nodes || edges > edgesPerNode*lim.Nodes {
		return nil, fault.Invalid(ReasonInvalidExport, "the export has %d nodes and %d edges, and the limits are %d and %d (--max-nodes)",
			nodes, edges, lim.Nodes, edgesPerNode*lim.Nodes)
	}
	d, err := format.convert(export)
	if err != nil {
		return nil, fault.Invalid(ReasonInvalidExport, "%s", new(draft.Draft).Scrub(err.Error()))
	}
	if d.Overgrown() {
		return nil, fault.Invalid(ReasonInvalidExport, "the export repeats its values so often that the flow would be larger than %d MiB", draft.MostCopied>>20)
	}
	text, err := validText(d, lim)
	if err != nil {
		return nil, err
	}
	return response(format.name, text, d), nil
}

func response(format, text string, d *draft.Draft) *registryv1.ImportFlowResponse {
	if n := strings.Count(text, draft.Removed); n > 0 {
		d.Note("Keys stood in the text of the export. %s marks each place (%d); move them to connections.", draft.Removed, n)
	}
	scrubbed := func(texts []string) []string {
		texts = slices.Clone(texts)
		for i := range texts {
			texts[i] = d.Scrub(texts[i])
		}
		return texts
	}
	res := &registryv1.ImportFlowResponse{
		Format: format, Name: d.Scrub(d.Name), Text: text, Notes: scrubbed(d.Notes),
		SecretVariables: slices.Compact(slices.Sorted(slices.Values(flow.SecretVariables(&flowv1.Source{Text: text})))),
	}
	for _, e := range d.Entries {
		res.Nodes = append(res.Nodes, &registryv1.ImportedNode{
			Id: d.Scrub(e.ID), Title: d.Scrub(e.Title), Type: d.Scrub(e.Type), Fidelity: string(e.Fidelity), Nodes: scrubbed(e.Nodes), Notes: scrubbed(e.Notes),
		})
	}
	return res
}

// Summary counts the nodes of a report by their fidelity.
func Summary(res *registryv1.ImportFlowResponse) string {
	count := map[draft.Fidelity]int{}
	for _, n := range res.GetNodes() {
		count[draft.Fidelity(n.GetFidelity())]++
	}
	return fmt.Sprintf("%d exact, %d approximate, %d unsupported", count[draft.Exact], count[draft.Approximate], count[draft.Unsupported])
}
