package flow_test

import (
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

func nothing(string, string) (*flow.Document, error) { return nil, nil }

func check(source string) (*flowv1.Bundle, flow.Faults) {
	documents, faults := flow.Parse(&flowv1.Source{Filename: "f.yaml", Text: source}, limits.Default())
	var first *flowv1.Bundle
	for i, d := range documents {
		bundle, found, _ := flow.Link(d, nothing, limits.Default())
		if faults = append(faults, found...); i == 0 {
			first = bundle
		}
	}
	return first, faults.Sorted()
}

func compile(t testing.TB, source string) *flow.Flow {
	t.Helper()
	bundle, faults := check(source)
	if len(faults) > 0 {
		t.Fatal(faults.Err())
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		t.Fatal(err)
	}
	return unit.Flow
}

func wantFaults(t *testing.T, source string, words ...string) flow.Faults {
	t.Helper()
	_, faults := check(source)
	if len(faults) == 0 {
		t.Fatalf("no fault; want %q", words)
	}
	for _, word := range words {
		if !strings.Contains(faults.Err().Error(), word) {
			t.Errorf("no %q in:\n%v", word, faults.Err())
		}
	}
	return faults
}
