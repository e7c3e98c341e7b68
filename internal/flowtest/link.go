package flowtest

import (
	"fmt"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

// Link compiles the first flow of the first source, and looks for what it names in all of them.
// A connection that none of them has is made up, since a test that stays offline never opens one.
func Link(sources []*flowv1.Source, lim limits.Limits) (*flow.Unit, []Problem) {
	l := &linking{limits: lim, types: map[string]int{}}
	var faults flow.Faults
	for i, source := range sources {
		documents, found := flow.Parse(source, lim)
		if at := slices.IndexFunc(documents, func(d *flow.Document) bool { return d.Kind == flow.KindFlow }); i == 0 && at >= 0 {
			l.root = documents[at]
		}
		l.documents, faults = append(l.documents, documents...), append(faults, found...)
	}
	if l.root == nil && len(faults) == 0 {
		return nil, []Problem{{File: sources[0].GetFilename(), Message: "has no flow"}}
	}
	var bundle *flowv1.Bundle
	if len(faults) == 0 {
		bundle, faults = l.linkWithFittingTypes()
	}
	var problems []Problem
	for _, f := range faults {
		problems = append(problems, Problem{f.GetFilename(), int(f.GetLine()), int(f.GetColumn()), f.GetMessage()})
	}
	if len(problems) > 0 {
		return nil, problems
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		return nil, []Problem{{File: sources[0].GetFilename(), Message: err.Error()}}
	}
	return unit, nil
}

// madeUp holds a connection of each type that some field insists on.
var madeUp = [...]string{
	"type: http, base_url: 'https://stand-in.invalid'",
	"type: postgres, base_url: 'postgres://test@stand-in.invalid/test'",
	"type: aws, region: us-east-1, secret_env: UNUSED",
	"type: redis, base_url: 'redis://stand-in.invalid'",
}

type linking struct {
	limits    limits.Limits
	root      *flow.Document
	documents []*flow.Document
	// invented names the connections that are made up, and types holds their positions in madeUp.
	invented []string
	types    map[string]int
}

// linkWithFittingTypes gives each connection that is made up the type with which the flow has the fewest faults.
func (l *linking) linkWithFittingTypes() (*flowv1.Bundle, flow.Faults) {
	bundle, faults := l.link()
	for _, name := range l.invented {
		best := 0
		for i := 1; i < len(madeUp) && len(faults) > 0; i++ {
			l.types[name] = i
			if other, fewer := l.link(); len(fewer) < len(faults) {
				bundle, faults, best = other, fewer, i
			}
		}
		l.types[name] = best
	}
	return bundle, faults
}

func (l *linking) link() (*flowv1.Bundle, flow.Faults) {
	known := slices.Clone(l.documents)
	bundle, faults, _ := flow.Link(l.root, func(kind, ref string) (*flow.Document, error) { // Only this function could fail it.
		name, _ := flow.SplitRef(ref)
		if i := slices.IndexFunc(known, func(d *flow.Document) bool { return d.Kind == kind && d.Name == name }); i >= 0 {
			return known[i], nil
		} else if kind != flow.KindConnection {
			return nil, nil //nolint:nilnil // A finder's word for none.
		}
		if !slices.Contains(l.invented, name) {
			l.invented = append(l.invented, name)
		}
		made, _ := flow.Parse(&flowv1.Source{Filename: name, Text: fmt.Sprintf("{kind: connection, name: %q, %s}", name, madeUp[l.types[name]])}, l.limits)
		known = append(known, made...)
		return known[len(known)-1], nil
	}, l.limits)
	return bundle, faults
}
