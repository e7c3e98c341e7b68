//go:build corpus

package table_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/table"
)

func TestCorpusCSV(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("HEADRACE_CORPUS"), "csv", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("HEADRACE_CORPUS has no csv/*.csv")
	}
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		expected, _ := os.ReadFile(strings.TrimSuffix(path, ".csv") + ".json")
		var got, want []map[string]string
		if err := json.Unmarshal(expected, &want); err != nil {
			t.Fatal(err)
		}
		read, err := table.CSV(data)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, row := range read.Rows {
			record := map[string]string{}
			for i, name := range read.Columns {
				record[name] = row[i]
			}
			got = append(got, record)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
