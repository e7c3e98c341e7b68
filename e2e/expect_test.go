package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.600s, want %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// sameJSON ignores the order of keys, but not a number's digits.
func sameJSON(t *testing.T, what, got, want string) {
	t.Helper()
	if got == "" {
		got = "null"
	}
	if !reflect.DeepEqual(fromJSON[any](t, got), fromJSON[any](t, want)) {
		t.Errorf("%s: got %.600s, want %.600s", what, got, want)
	}
}

// mentions ignores letter case.
func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			t.Errorf("%q is missing from: %.1000s", word, text)
		}
	}
}

func inState(t *testing.T, run *executorv1.Run, want executorv1.Run_State) {
	t.Helper()
	if run.GetState() != want {
		t.Fatalf("run %s is %s (%v), want %s", run.GetId(), run.GetState(), run.GetError(), want)
	}
}

func succeeded(t *testing.T, run *executorv1.Run, output any) {
	t.Helper()
	inState(t, run, executorv1.Run_SUCCEEDED)
	sameJSON(t, "output", run.GetOutputJson(), toJSON(t, output))
}

func failed(t *testing.T, run *executorv1.Run, reason string, words ...string) {
	t.Helper()
	inState(t, run, executorv1.Run_FAILED)
	same(t, "reason of "+run.GetError().GetMessage(), run.GetError().GetReason(), reason)
	mentions(t, run.GetError().GetMessage(), words...)
}

// pending returns the approvals of a run that must be waiting for n of them.
func pending(t *testing.T, run *executorv1.Run, n int) []*executorv1.Approval {
	t.Helper()
	inState(t, run, executorv1.Run_WAITING)
	if len(run.GetApprovals()) != n {
		t.Fatalf("pending approvals: got %v, want %d", run.GetApprovals(), n)
	}
	return run.GetApprovals()
}

// refused requires a status with this code, which has a reason and mentions the words in that or in its message.
func refused(t *testing.T, err error, code codes.Code, words ...string) {
	t.Helper()
	refusal := status.Convert(err)
	if refusal.Code() != code {
		t.Errorf("got %v, want the code %s", err, code)
		return
	}
	for _, detail := range refusal.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			mentions(t, info.GetReason()+": "+refusal.Message(), words...)
			return
		}
	}
	t.Errorf("%v has no ErrorInfo", err)
}

// errorOf drops the result of a call that should have none.
func errorOf[T any](_ T, err error) error { return err }

// eventually polls a condition that no event announces.
func eventually(ctx context.Context, t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
		case <-ctx.Done():
			t.Fatalf("wait until %s: %v", what, ctx.Err())
		}
	}
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	check(t, err)
	return string(text)
}

func fromJSON[T any](t *testing.T, text string) (v T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%v in: %.600s", err, text)
	}
	return v
}
