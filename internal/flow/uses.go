package flow

import "strings"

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
		case kindGuardrail:
			name := strings.TrimSuffix(strings.TrimSuffix(text, "#INHOUSE"), "#BEDROCK")
			uses = append(uses, Use{kind, name, name == "pii" || name == "secrets", path})
		default:
			uses = append(uses, Use{kind, text, kind == kindKnowledgeBase, path})
		}
	})
	return uses
}
