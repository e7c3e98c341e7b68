package store_test

import (
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func testMarks(f *fixture) {
	running, waiting := f.owned(), f.runIn(executorv1.Run_WAITING)
	f.commitOne("a second event", appending(running, 2, "second"), nil)
	ids := []string{running.ID}
	for range 300 {
		ids = append(ids, store.NewID())
	}
	marks := must(f.Marks(f.t.Context(), append(ids, waiting.ID)))
	f.is("runs that exist", len(marks), 2)
	f.is("the running one", marks[running.ID], store.Mark{State: executorv1.Run_RUNNING, Events: 2})
	f.is("the waiting one", marks[waiting.ID], store.Mark{State: executorv1.Run_WAITING, Events: 1})
}
