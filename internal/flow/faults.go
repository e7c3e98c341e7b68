package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/flow/tree"
)

const (
	// mostFaults bounds the work spent on one hopeless document.
	mostFaults = 1000
	mostHints  = 50
	// faultsInError bounds an error, which travels in a header.
	faultsInError = 25
)

// Faults is what is wrong with some files.
type Faults []*flowv1.Fault

// Sorted returns the faults by file and place, without repeats.
func (f Faults) Sorted() Faults {
	order := func(a, b *flowv1.Fault) int {
		return cmp.Or(cmp.Compare(a.GetFilename(), b.GetFilename()), cmp.Compare(a.GetLine(), b.GetLine()),
			cmp.Compare(a.GetColumn(), b.GetColumn()), cmp.Compare(a.GetMessage(), b.GetMessage()))
	}
	sorted := slices.SortedFunc(slices.Values(f), order)
	return slices.CompactFunc(sorted, func(a, b *flowv1.Fault) bool { return order(a, b) == 0 })
}

// Err returns an INVALID_FLOW fault that lists the faults, or nil if there are none.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	sorted := f.Sorted()
	refusal := fault.Invalid("INVALID_FLOW", "")
	var lines []string
	for _, one := range sorted[:min(len(sorted), faultsInError)] {
		lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", cmp.Or(one.GetFilename(), "flow"), one.GetLine(), one.GetColumn(), one.GetMessage()))
		refusal.Details = append(refusal.Details, one)
	}
	if more := len(sorted) - faultsInError; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which validate lists", more))
	}
	refusal.Message = strings.Join(lines, "\n")
	return refusal
}

func faultAt(at tree.Place, format string, args ...any) *flowv1.Fault {
	f := &flowv1.Fault{Line: int32(at.Line), Column: int32(at.Column), Message: fault.Clip(fmt.Sprintf(format, args...), 2000)}
	if at.File != nil {
		f.Filename = at.File.Name
	}
	return f
}

// closest returns the value at a dotted path, or else the closest thing that exists. A document from a bundle has no places.
func (d *Document) closest(path string) *tree.Node {
	n := cmp.Or(d.root, &tree.Node{})
	for step := range strings.SplitSeq(path, ".") {
		child := n.Child(step)
		if child == nil {
			break
		}
		n = child
	}
	return n
}

func (d *Document) place(path string) tree.Place { return d.closest(path).Place }

// unread reports whether the field at path, or one around it, could not be read.
func (d *Document) unread(path string) bool {
	for ; path != "" && len(d.broken) > 0; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
		if d.broken[path] {
			return true
		}
	}
	return false
}

// reporter collects the faults of one document.
type reporter struct {
	doc    *Document
	faults Faults
	hints  int
	// compiler is that of the document, if it is a flow and has been compiled.
	compiler *compiler
}

func (r *reporter) full() bool { return len(r.faults) >= mostFaults }

// add reports a fault at a place, naming the node that path lies in.
func (r *reporter) add(at tree.Place, path, format string, args ...any) {
	if r.full() {
		return
	}
	message, node := fmt.Sprintf(format, args...), ""
	if steps := strings.SplitN(path, ".", 3); len(steps) > 1 {
		if name := r.doc.root.Child(steps[0]).Child(steps[1]).Child("name").Scalar(); name != "" {
			message = fmt.Sprintf("%s %s: %s", strings.TrimSuffix(steps[0], "s"), fault.Quote(name), message)
			if steps[0] == "nodes" {
				node = name
			}
		}
	}
	found := faultAt(at, "%s", message)
	found.Document, found.Node, found.Path = r.doc.id(), clipped(node), clipped(path)
	r.faults = append(r.faults, found)
}

// clipped bounds a name or a path that an author chose, since faults travel in a header.
func clipped(text string) string { return fault.Clip(text, 256) }

// id is KIND/NAME. It can be told while the document is still being decoded.
func (d *Document) id() string {
	return d.Kind + "/" + clipped(cmp.Or(d.Name, d.root.Child("name").Scalar()))
}

// reportProblem reports a fault at some text in a field, unless that field could not be read.
func (r *reporter) reportProblem(path string, problem expr.Problem) {
	if !r.full() && !r.doc.unread(path) {
		r.add(r.doc.closest(path).Find(problem.Near, problem.Skip), path, "%s", problem.Message)
	}
}

func (r *reporter) report(path, format string, args ...any) {
	r.reportProblem(path, expr.Problem{Message: fmt.Sprintf(format, args...)})
}

// mayHint reports whether another suggestion may be looked for. Each costs a search through all names.
func (r *reporter) mayHint() bool {
	r.hints++
	return r.hints <= mostHints
}

// reject reports a field that cannot be read. Only decoding may call it.
func (r *reporter) reject(path, format string, args ...any) {
	r.report(path, format, args...)
	r.doc.broken[path] = true
}

func join(path string, step any) string {
	if path == "" {
		return fmt.Sprint(step)
	}
	switch step := step.(type) {
	case string:
		return path + "." + step
	case protoreflect.Name:
		return path + "." + string(step)
	default:
		return fmt.Sprint(path, ".", step)
	}
}

// label is the name of the field that a path ends in.
func label(path string) string {
	path = strings.TrimRight(path, ".0123456789")
	return path[strings.LastIndexByte(path, '.')+1:]
}
