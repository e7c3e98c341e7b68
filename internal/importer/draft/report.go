package draft

import (
	"fmt"
	"slices"

	"github.com/headrace-dev/headrace/internal/value"
)

// Fidelity says how well a node was carried over.
type Fidelity string

// The fidelities, from the best.
const (
	Exact       Fidelity = "exact"
	Approximate Fidelity = "approximate"
	Unsupported Fidelity = "unsupported"
)

// KindUnsupported is the kind of node, or of tool, that fails with its reason.
const KindUnsupported = "unsupported"

// Entry says what became of one node of the export.
type Entry struct {
	ID, Title, Type string
	Fidelity        Fidelity
	// Nodes names the nodes that stand for it.
	Nodes []string
	Notes []string
}

// Entry adds a node of the export to the report, as exact.
func (d *Draft) Entry(id, title, nodeType string) *Entry {
	e := &Entry{ID: id, Title: title, Type: nodeType, Fidelity: Exact}
	d.Entries = append(d.Entries, e)
	return e
}

// Note says something about the whole flow.
func (d *Draft) Note(format string, args ...any) { d.Notes = noted(d.Notes, format, args) }

// Note says something that is no difference in behaviour.
func (e *Entry) Note(format string, args ...any) { e.Notes = noted(e.Notes, format, args) }

// Differs marks the node as approximate, and says what differs.
func (e *Entry) Differs(format string, args ...any) {
	if e.Note(format, args...); e.Fidelity == Exact {
		e.Fidelity = Approximate
	}
}

// Unsupported marks the node as unsupported and says why. It returns the fields for a node or tool of KindUnsupported.
func (e *Entry) Unsupported(format string, args ...any) *value.Object {
	e.Note(format, args...)
	e.Fidelity = Unsupported
	return Fields("reason", fmt.Sprintf(format, args...))
}

// mostNotes is for one node, or for the whole flow.
const mostNotes = 200

func noted(notes []string, format string, args []any) []string {
	if len(notes) >= mostNotes {
		return append(notes[:mostNotes], "Further notes are left out.")
	}
	if note := fmt.Sprintf(format, args...); !slices.Contains(notes, note) {
		return append(notes, note)
	}
	return notes
}
