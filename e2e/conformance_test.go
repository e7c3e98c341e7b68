package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

const codeCases = "testdata/conformance/code.yaml"

func TestConformance(t *testing.T) {
	files, _ := filepath.Glob("testdata/conformance/*.yaml")
	if len(files) == 0 {
		t.Fatal("testdata/conformance has no files")
	}
	eachShape(t, func(t *testing.T, s shape) {
		p := s.shared(t)
		for _, file := range files {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
				if file == codeCases {
					testenv.Sandbox(t)
				}
				for _, c := range readCases(t, file) {
					t.Run(c.Name, func(t *testing.T) { c.play(t, p.workspace(t, c.Model...)) })
				}
			})
		}
	})
}

func (c *conformanceCase) play(t *testing.T, w *workspace) {
	if words := c.First.Expect.Invalid; words != nil {
		expectFaults(t, w, c.Flow, words)
		c.First.Expect.checkRequests(t, w)
		return
	}
	for i, turn := range append([]turn{c.First}, c.Then...) {
		req := &executorv1.StartRunRequest{Source: w.source(c.Flow), InputJson: `""`, SessionId: "s1", Wait: true}
		if !turn.Input.IsZero() {
			req.InputJson = yamlToJSON(t, &turn.Input)
		}
		if words := turn.Expect.Refused; words != nil {
			refused(t, errorOf(w.Runs.StartRun(w.ctx, req)), codes.InvalidArgument, words...)
		} else {
			run := w.via(i).submit(req)
			for j, decision := range turn.Decide {
				run = decide(t, w.via(i+j+1), run, decision[0], decision[1])
			}
			turn.Expect.checkRun(t, run)
		}
		turn.Expect.checkRequests(t, w)
	}
}

func expectFaults(t *testing.T, w *workspace, flow string, words []string) {
	result, err := w.Definitions.Validate(w.ctx, &registryv1.ValidateRequest{Sources: w.sources(flow)})
	check(t, err)
	var said string
	for _, fault := range result.GetFaults() {
		if fault.GetFilename() != "flow.yaml" || fault.GetLine() < 1 || fault.GetColumn() < 1 {
			t.Errorf("the fault has no place: %v", fault)
		}
		said += fmt.Sprintf("%s:%d:%d: %s\n", fault.GetFilename(), fault.GetLine(), fault.GetColumn(), fault.GetMessage())
	}
	mentions(t, said, words...)
	refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Source: w.source(flow)})), codes.InvalidArgument, "INVALID_FLOW")
}

// decide answers the one pending approval that mentions text, and returns the run when it next ends or waits.
func decide(t *testing.T, w *workspace, run *executorv1.Run, text, verb string) *executorv1.Run {
	found := slices.DeleteFunc(slices.Clone(run.GetApprovals()), func(a *executorv1.Approval) bool { return !strings.Contains(a.GetMessage(), text) })
	if len(found) != 1 {
		t.Fatalf("%d pending approvals mention %q, want 1: %v", len(found), text, run)
	}
	req := &executorv1.DecideRequest{Id: found[0].GetId(), Note: "noted"}
	switch verb {
	case "approve":
		check(t, errorOf(w.Approvals.Approve(w.ctx, req)))
	case "reject":
		check(t, errorOf(w.Approvals.Reject(w.ctx, req)))
	default:
		t.Fatalf("a decision is approve or reject, not %q", verb)
	}
	return w.settled(run.GetId())
}

func (e *expectation) checkRun(t *testing.T, run *executorv1.Run) {
	same(t, fmt.Sprintf("state (%v)", run.GetError()), run.GetState().String(), cmp.Or(e.State, "SUCCEEDED"))
	if e.Reason != "" {
		same(t, "reason", run.GetError().GetReason(), e.Reason)
	}
	if !e.Output.IsZero() {
		sameJSON(t, "output", run.GetOutputJson(), yamlToJSON(t, &e.Output))
	}
	if !e.Outputs.IsZero() {
		sameJSON(t, "outputs", run.GetOutputsJson(), yamlToJSON(t, &e.Outputs))
	}
}

func (e *expectation) checkRequests(t *testing.T, w *workspace) {
	requests := w.server.Requests()
	if e.Calls != nil {
		same(t, "calls", len(requests), *e.Calls)
	}
	if e.Hits != nil && !slices.Equal(w.server.Hits(), *e.Hits) {
		t.Errorf("hits: got %q, want %q", w.server.Hits(), *e.Hits)
	}
	for present, byRequest := range map[bool]map[int][]string{true: e.Sent, false: e.NotSent} {
		for n, texts := range byRequest {
			if n >= len(requests) {
				t.Fatalf("the model got no request %d", n)
			}
			for _, text := range texts {
				same(t, fmt.Sprintf("%q is in %s", text, requests[n].Body), holdsText(requests[n].JSON, text), present)
			}
		}
	}
}
