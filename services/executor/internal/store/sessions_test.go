package store_test

import (
	"errors"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func testAppends(f *fixture) {
	ctx, lim, steps := f.inWorkspace(), limits.Default(), 0
	lim.ValueBytes = 100
	small := must(store.Open(ctx, f.db, nil, lim))
	session := engine.Session{Workspace: "w", Flow: "f", ID: "s", Defaults: value.NewObject(1).Set("b", []value.Value{"default"})}
	write := func(appending bool, json string) error {
		steps++
		key, values := "run-"+strconv.Itoa(steps), must(value.Parse([]byte(json))).(*value.Object)
		if err := small.SetVariables(ctx, session, key, values, appending); err != nil {
			return err
		}
		return small.SetVariables(ctx, session, key, values, appending) // A step that is repeated writes once.
	}
	holds := func(want string, names ...string) {
		f.t.Helper()
		f.is("the variables", string(value.JSON(must(small.Variables(ctx, session, names)))), want)
	}
	f.is("appending", errors.Join(write(true, `{"b":[1],"a":null}`), write(true, `{"a":"x","b":2}`)), nil)
	holds(`{"a":[null,"x"],"b":["default",[1],2]}`)
	f.is("replacing", errors.Join(write(false, `{"a":"one"}`), write(true, `{"a":"two"}`)), nil)
	holds(`{"a":["one","two"]}`, "a")

	long := `{"a":0,"b":"` + strings.Repeat("x", 50) + `"}`
	f.is("within the limit", write(true, long), nil)
	f.is("past the limit", fault.Reason(write(true, long)), "VALUE_TOO_LARGE")
	holds(`{"a":["one","two",0]}`, "a", "absent")

	deleted, _, err := f.DeleteSession(ctx, "s", false)
	f.is("deleting", []any{err, deleted.GetVariables(), f.rows("session_items")}, []any{nil, int32(2), int64(0)})
}

func testLargeValueOnce(f *fixture) {
	run := store.NewID()
	first := f.large(run)
	// This store has nowhere to put a blob.
	again := must(must(store.Open(f.t.Context(), f.db, nil, limits.Default())).Keep(f.t.Context(), "w", run, must(f.Fetch(f.t.Context(), first))))
	f.is("the second key", again.GetBlob(), first.GetBlob())
	f.is("another run shares it", f.large(store.NewID()).GetBlob() == first.GetBlob(), false)
}
