package flowtest

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/limits"
)

func TestExpectingNoErrorDoesNotPassARunThatWaits(t *testing.T) {
	for state, want := range map[string]int{"succeeded": 0, "waiting": 1} {
		file, problems := Read("a.test.yaml", "flow: judge.go\ntests: [{name: a, expect: {error: null}}]", limits.Default())
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if got := file.Cases[0].Turns[0].Judge(&Outcome{State: state}); len(got) != want {
			t.Errorf("a run that is %s has the problems %v", state, got)
		}
	}
}
