package importer

import (
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
)

// NotValid starts the reason of a node that was replaced because its translation did not validate.
const NotValid = "Its translation is not valid: "

// mostRepairs bounds the rounds in which faulty nodes are replaced. Each may bring out faults in the nodes that read them.
const mostRepairs = 8

// validText writes the draft. A node that does not validate is replaced by an unsupported one,
// and an export whose faults lie in no node is refused.
func validText(d *draft.Draft, lim limits.Limits) (string, error) {
	for round := 0; ; round++ {
		text, spans := d.YAML()
		faults := validate(text, lim)
		if len(faults) == 0 {
			return text, nil
		}
		repaired := false
		for _, f := range faults {
			line := int(f.GetLine())
			if i := slices.IndexFunc(spans, func(s draft.Span) bool { return s.First <= line && line <= s.Last }); i >= 0 {
				repaired = replace(d, spans[i], f.GetMessage()) || repaired
			}
		}
		if !repaired || round == mostRepairs {
			return "", fault.Invalid(ReasonInvalidExport, "the export does not make a valid flow: %s", faults[0].GetMessage())
		}
	}
}

// validate checks every document of a file, which must need none from the registry.
func validate(text string, lim limits.Limits) flow.Faults {
	documents, faults := flow.Parse(&flowv1.Source{Text: text}, lim)
	for _, doc := range documents {
		_, found, _ := flow.Link(doc, func(string, string) (*flow.Document, error) { return nil, nil }, lim) //nolint:nilnil // A Finder's way to say none.
		faults = append(faults, found...)
	}
	return faults.Sorted()
}

func replace(d *draft.Draft, at draft.Span, message string) bool {
	n := at.Node
	if n.Kind == draft.KindUnsupported || n.Kind == "start" || n.Kind == "output" && n.Fields.Len() == 0 {
		return false
	}
	if n.Entry == nil {
		n.Entry = d.Entry("", n.Name, n.Kind)
	}
	reason := n.Entry.Unsupported(NotValid+"%s", message)
	n.Settings = draft.Fields()
	if n.Kind == "output" {
		n.Fields = draft.Fields("action", "error", "message", draft.EscapeTemplate(NotValid+message))
		return true
	}
	n.Kind, n.Fields = draft.KindUnsupported, reason
	var edges []draft.Edge
	for _, e := range at.Flow.Edges {
		if e.From == n.Name {
			e.Port = ""
		}
		if e.From != n.Name || !slices.Contains(edges, e) {
			edges = append(edges, e)
		}
	}
	at.Flow.Edges = edges
	return true
}
