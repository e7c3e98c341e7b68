package flow

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// Use is a document that another one names.
type Use struct {
	Kind, Ref string
	// Optional is true where the name needs no document: a model's connection may come from the server's environment,
	// a knowledge base is made by its first ingest, and two guardrails are built in.
	Optional bool

	path string
}

// Uses lists the documents that d names.
func (d *Document) Uses() []Use {
	var uses []Use
	eachString(d.Proto.ProtoReflect(), "", func(f field, path, text string) {
		switch kind := f.info.GetRefersTo(); kind {
		case "":
		case KindModel:
			if connection, _, ok := strings.Cut(text, "/"); ok && connection != "" {
				uses = append(uses, Use{KindConnection, connection, true, path})
			} else if !ok && d.Kind != KindModel {
				uses = append(uses, Use{KindModel, text, false, path})
			}
		case kindAgent:
			own := func(agent *flowv1.NamedAgent) bool { return norm.NFC.String(agent.GetName()) == norm.NFC.String(text) }
			if !slices.ContainsFunc(d.Proto.GetFlow().GetAgents(), own) {
				uses = append(uses, Use{kind, text, false, path})
			}
		case KindGuardrail:
			name := GuardrailRef(text)
			uses = append(uses, Use{kind, name, name == "pii" || name == "secrets", path})
		default:
			uses = append(uses, Use{kind, text, kind == KindKnowledgeBase, path})
		}
	})
	return uses
}
