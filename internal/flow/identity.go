package flow

import (
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// Identities lists the keys that a bundle's agents name, wherever those agents stand.
func Identities(bundle *flowv1.Bundle) (names []string) {
	for _, pinned := range bundle.GetDocuments() {
		eachString(pinned.GetDocument().ProtoReflect(), "", func(f field, _, text string) {
			if f.FullName() == "headrace.flow.v1.Agent.identity" {
				names = append(names, text)
			}
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// KindOf returns the kind of a bundle's document.
func KindOf(doc *flowv1.Document) string {
	return string(doc.ProtoReflect().WhichOneof(documentKinds()).Name())
}
