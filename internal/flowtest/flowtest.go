// Package flowtest reads and writes the test files of flows, and judges a run against one. It runs nothing itself.
package flowtest

import (
	"fmt"
	"io"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/value"
)

// File is one test file.
type File struct {
	// Flow is the path of the file whose first flow is tested, and With those of files with more documents.
	Flow  string
	With  []string
	Cases []*Case
}

// Case is one test: a run, or several in one session. It can be run once, since its scripts are used up.
type Case struct {
	At        tree.Place
	Name      string
	Session   string
	Variables *value.Object
	// Knowledge holds the documents of knowledge bases, by the bases' names.
	Knowledge map[string][]Attachment
	Turns     []*Turn
}

// Turn is one run of a case.
type Turn struct {
	At    tree.Place
	Input value.Value
	Files []Attachment
	// Now is zero for the real time.
	Now       time.Time
	StandIns  Scripts[StandIn]
	Decisions Scripts[Decision]
	// Verdicts says whether the guardrail checks that need the outside block.
	Verdicts Scripts[bool]
	// Recorded is nil unless the turn came from a real run.
	Recorded []*Call

	expect expectation
	flow   *flow.Flow
}

// Attachment is a file that a test names.
type Attachment struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Reference is set instead for a file of a recorded run, whose content is not needed.
	Reference value.Value
}

// StandIn takes the place of one run of a node, or with Reply of one call to its model.
type StandIn struct {
	Reply   *Reply
	Failure *Failure
	// Output is nil to pass on what arrived.
	Output *value.Value
	Keys   *value.Object
	Port   string
	Usage  *modelv1.Usage
}

// Reply is what a model says.
type Reply struct {
	Text      string
	ToolCalls []*modelv1.ToolCall
	// Finish is empty for the usual reason.
	Finish string
}

// Failure is why a node or a call fails.
type Failure struct{ Reason, Message string }

// The words for a decision.
const (
	Approve = "approve"
	Reject  = "reject"
	Expire  = "expire"
)

// Decision answers one approval.
type Decision struct {
	Word, Note, Approver string
	Data                 value.Value
}

// Call is an effect of a run, or something that it read, such as the clock.
type Call struct {
	At            tree.Place
	Step, Request string
	// One of these four holds.
	Reply      *Reply
	Failure    *Failure
	Unfinished bool
	Result     value.Value

	Usage *modelv1.Usage
	Used  bool
}

// Problem is a fault in a test file, or a way in which a run differs from it.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// ProblemAt returns a problem at a place, which may be zero.
func ProblemAt(at tree.Place, format string, args ...any) Problem {
	p := Problem{Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
	if at.File != nil {
		p.File = at.File.Name
	}
	return p
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}
