package dify_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

func FuzzImport(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.yml")
	var exports []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		exports = append(exports, string(text))
	}
	importtest.Fuzz(f, "{{#sys.query#}} {x} {% {{#no.such#}}", exports...)
}
