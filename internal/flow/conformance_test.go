package flow_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func TestConformanceFlowsAreJudgedAsTheCasesSay(t *testing.T) {
	files, _ := filepath.Glob("../../e2e/testdata/conformance/*.yaml")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		var cases []struct {
			Name, Flow string
			Expect     struct{ Invalid []string }
		}
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal(text, &cases); err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				source := strings.ReplaceAll(c.Flow, "BASE", "http://127.0.0.1:1")
				if c.Expect.Invalid == nil {
					compile(t, source)
				} else {
					wantFaults(t, source, c.Expect.Invalid...)
				}
			})
		}
	}
}
