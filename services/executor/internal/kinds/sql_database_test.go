package kinds

import (
	"context"
	"io"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/query"
)

// sheets holds one file for each workspace, under any id.
type sheets struct {
	Files

	byWorkspace map[string]string
}

func (s sheets) OpenFile(ctx context.Context, id string) (*executorv1.File, io.ReadCloser, error) {
	text, ok := s.byWorkspace[auth.From(ctx).Workspace]
	if !ok {
		return nil, nil, fault.NotFound("FILE_NOT_FOUND", "file", id)
	}
	return &executorv1.File{Name: "sheet.csv", Size: uint32(len(text))}, io.NopCloser(strings.NewReader(text)), nil
}

func TestOneShelfServesTheProcessAndKeepsWorkspacesApart(t *testing.T) {
	files := sheets{byWorkspace: map[string]string{"one": "a,b\n1,2\n", "two": "a,b\n3,4\n"}}
	// Each turn of a flow's test has Deps of its own.
	open := func(workspace string) (*query.Database, error) {
		ctx := auth.With(t.Context(), auth.Principal{Workspace: workspace})
		return (&Deps{Files: files}).fileDatabase(ctx, []value.Value{"id"}, 1<<20, query.Spelling{})
	}
	first, err := open("one")
	if err != nil {
		t.Fatal(err)
	}
	if again, err := open("one"); err != nil || again != first {
		t.Errorf("a second set of Deps keeps a database of its own (%v)", err)
	}
	if other, err := open("two"); err != nil || other == first {
		t.Errorf("another workspace got the first one's database (%v)", err)
	}
	delete(files.byWorkspace, "one")
	if _, err := open("one"); fault.Reason(err) != "FILE_NOT_FOUND" {
		t.Errorf("a deleted file gave %v", err)
	}
}
