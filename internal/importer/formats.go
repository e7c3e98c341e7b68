package importer

import (
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/importer/dify"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/importer/langflow"
	"github.com/headrace-dev/headrace/internal/limits"
)

const notKnown = "not a Langflow or Dify export"

// format is one product's kind of export.
type format struct {
	name    string
	matches func(export draft.Any) bool
	// size counts its nodes and edges.
	size func(export draft.Any) (nodes, edges int)
	// convert's errors are for the user.
	convert func(export draft.Any) (*draft.Draft, error)
}

func formats() []format {
	return []format{
		{"dify", dify.Matches, func(export draft.Any) (nodes, edges int) {
			graph := export.Get("workflow", "graph")
			return len(graph.Get("nodes").List()), len(graph.Get("edges").List())
		}, dify.Convert},
		{"langflow", langflow.Matches, langflow.Size, langflow.Convert},
	}
}

// read decodes JSON, or the first document of YAML.
func read(source *flowv1.Source, lim limits.Limits) (draft.Any, error) {
	text := strings.TrimPrefix(source.GetText(), "\uFEFF")
	if len(text) > lim.RequestBytes {
		return draft.Any{}, fault.Invalid(ReasonInvalidExport, "the export is larger than the limit of %d bytes (--max-request-bytes)", lim.RequestBytes)
	}
	if v, err := lim.Values().Parse([]byte(text)); err == nil {
		return draft.Any{Value: v}, nil
	}
	const mostDocuments = 1000
	documents, problems := tree.Read(source.GetFilename(), text, tree.Limits{Nesting: lim.Nesting, Bytes: lim.RequestBytes, Documents: mostDocuments})
	if len(problems) > 0 {
		p := problems[0]
		return draft.Any{}, fault.Invalid(ReasonUnknownFormat, "%s: line %d cannot be read as JSON or YAML: %s", notKnown, p.Line, new(draft.Draft).Scrub(p.Message))
	}
	if len(documents) == 0 {
		return draft.Any{}, fault.Invalid(ReasonUnknownFormat, "%s: the file is empty", notKnown)
	}
	return draft.Any{Value: documents[0].Root.Value()}, nil
}

func recognise(export draft.Any) (format, error) {
	anyNode := func(path ...string) bool {
		return slices.ContainsFunc(export.Get("nodes").List(), func(n draft.Any) bool { return n.Get(path...).Value != nil })
	}
	for _, f := range formats() {
		if f.matches(export) {
			return f, nil
		}
	}
	instead := "Langflow's has data.nodes and data.edges, and Dify's has app and workflow"
	switch {
	case anyNode("typeVersion") || export.Get("nodes").IsList() && export.Get("connections").IsObject():
		instead = "it is an n8n workflow, which cannot be imported"
	case anyNode("data", "inputParams") || anyNode("data", "inputAnchors") || !export.Get("flowData").Empty():
		instead = "it is a Flowise flow, which cannot be imported"
	case anyNode("start") || !export.Get("kind").Empty() && !export.Get("name").Empty():
		instead = "it is a Headrace file already, which headrace run and headrace apply take as it is"
	}
	return format{}, fault.Invalid(ReasonUnknownFormat, "%s: %s", notKnown, instead)
}
