// Package limits lists the stated limits. Each has a flag, which a refusal names.
package limits

import "github.com/headrace-dev/headrace/internal/value"

// Limits holds one value for each limit.
type Limits struct {
	RequestBytes  int // --max-request-bytes
	FileBytes     int // --max-file-bytes
	ReplyBytes    int // --max-reply-bytes: what an outside service may answer
	ValueBytes    int // --max-value-bytes: what one node may build
	FlowBytes     int // --max-flow-bytes
	Nodes         int // --max-nodes
	Nesting       int // --max-nesting
	SubflowDepth  int // --max-subflow-depth
	ListItems     int // --max-list-items
	TemplateBytes int // --max-template-bytes
	TemplateSteps int // --max-template-steps
}

// Default returns the limits that hold unless an operator changes them.
func Default() Limits {
	return Limits{
		RequestBytes:  16 << 20,
		FileBytes:     200 << 20,
		ReplyBytes:    16 << 20,
		ValueBytes:    64 << 20,
		FlowBytes:     4 << 20,
		Nodes:         2000,
		Nesting:       64,
		SubflowDepth:  16,
		ListItems:     100_000,
		TemplateBytes: 16 << 20,
		TemplateSteps: 10_000_000,
	}
}

// Values returns the limits on a JSON value from outside.
func (l Limits) Values() value.Limits {
	return value.Limits{Nesting: l.Nesting, ListItems: l.ListItems}
}
