package flow_test

import (
	"os"
	"regexp"
	"testing"
)

// manualExamples returns the YAML blocks of the language's manual, each of which is a whole file.
func manualExamples(t testing.TB) (examples []string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/flows.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```yaml[^\n]*\n(.*?)```").FindAllSubmatch(manual, -1) {
		examples = append(examples, string(block[1]))
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	return examples
}
