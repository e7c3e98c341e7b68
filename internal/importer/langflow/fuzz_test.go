package langflow_test

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

func FuzzImport(f *testing.F) {
	importtest.Fuzz(f, `{input} {{ x }} \`, branching("regex", "a").String(), cycle().String(), looping().String(), retrieval().String(),
		agents().String(), request().String(), rows("dataframe_output", "BatchRunComponent", "df", nil).String())
}
