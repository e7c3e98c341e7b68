package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

// features times what else can be done with flows and runs, at two sizes each.
func features(ctx context.Context, l *lab) error {
	for _, as := range []layout{onSQLite, split} {
		if err := l.featuresOn(ctx, as); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

func (l *lab) featuresOn(ctx context.Context, as layout) error {
	model := newChatMock()
	defer model.Close()
	p, err := l.deploy(ctx, as, chainOf("child", 1, exclaim)+"---\n"+mockConnection(model.URL))
	if err != nil {
		return err
	}
	defer p.stop()
	s := site{l, p, ctx}
	pure := func(items int) workload { return loopOf("pure", items, 1, exclaim, `"item #!"`) }
	asks := func(items int) workload { return loopOf("asks", items, 1, "approval: {}", `"item #"`) }
	jobs := []sized{
		{"Validate, nodes in a chain", 100, s.anew(longChain, s.validate)},
		{"Validate, nodes side by side", 100, s.anew(wideFan, s.validate)},
		{"Publish, nodes in a chain", 100, s.anew(longChain, func(w workload) error { return s.publish(w.flow) })},
		{"First run, nodes in a chain", 100, s.firstRun(longChain)},
		{"First run, nodes side by side", 100, s.firstRun(wideFan)},
		{"Run, nodes in a chain before a guardrail", 200, s.running(func(nodes int) workload {
			w := longChain(nodes - 1)
			w.flow = strings.Replace(w.flow, "- {name: Done", "- {name: Check, guardrail: {policies: [pii]}}\n- {name: Done", 1)
			return w
		})},
		{"Fork from the middle, nodes in a chain", 100, s.afterRun(longChain, s.forkAt("Step %d"))},
		{"Fork from the middle, loop items", 1000, s.afterRun(pure, s.forkAt("Each/%d/Work"))},
		{"List, steps of loop items", 1000, s.afterRun(pure, s.listSteps)},
		{"List, pending approvals", 1000, s.afterRun(asks, s.listApprovals)},
		{"Cancel, pending approvals", 1000, s.afterRun(asks, s.cancel)},
		{"Subflows, one for each loop item", 1000, s.running(func(items int) workload { return loopOf("calls", items, 1, "subflow: {flow: child}", `"item #!"`) })},
		{"Iteration, items", 5000, s.running(iterationOf)},
		{"Filter and merge, items", 5000, s.running(filterOf)},
		{"Cycle, passes", 500, s.running(func(passes int) workload { return cycleOf(passes, "transform: {}") })},
		{"Cycle, passes with an approval each", 50, s.approving(func(passes int) workload { return cycleOf(passes, "approval: {}") })},
		{"Append to a session's variable, items of 200 bytes", 100, s.appending},
	}
	jobs = slices.Concat(jobs, s.conversations(), s.triggers())
	if as == onSQLite {
		jobs = append(jobs, s.commands()...)
	}
	return l.grow(as, false, jobs)
}

// unseen returns a workload whose flow no cache can know.
func unseen(w workload) workload {
	w.flow = "description: " + rand.Text() + "\n" + w.flow
	return w
}

func (s site) anew(of func(size int) workload, work func(workload) error) func(int) (float64, error) {
	return func(size int) (float64, error) {
		w := unseen(of(size))
		return stopwatch(func() error { return work(w) })
	}
}

func (s site) validate(w workload) error {
	checked, err := s.api.Definitions.Validate(s.ctx, &registryv1.ValidateRequest{Sources: []*flowv1.Source{{Text: w.flow}}})
	if err != nil {
		return err
	}
	return counted("faults", len(checked.GetFaults()), 0)
}

func (s site) firstRun(of func(size int) workload) func(int) (float64, error) {
	return func(size int) (float64, error) {
		w := unseen(of(size))
		if err := s.publish(w.flow); err != nil {
			return 0, err
		}
		return stopwatch(func() error { return s.run(s.ctx, w) })
	}
}

func (s site) forkAt(step string) func(string, workload, int) error {
	return func(id string, w workload, size int) error {
		fork, err := s.api.Runs.ForkRun(s.ctx, &executorv1.ForkRunRequest{Id: id, Step: fmt.Sprintf(step, size/2), Wait: true})
		if err != nil {
			return err
		}
		return gave(fork, w.want)
	}
}

func (s site) listApprovals(id string, _ workload, items int) error {
	req, count := &executorv1.ListApprovalsRequest{RunId: id, PageSize: 100}, 0
	for more := true; more; more = req.GetPageToken() != "" {
		page, err := s.api.Approvals.ListApprovals(s.ctx, req)
		if err != nil {
			return err
		}
		req.PageToken, count = page.GetNextPageToken(), count+len(page.GetApprovals())
	}
	return counted("approvals", count, items)
}

func (s site) cancel(id string, _ workload, _ int) error {
	run, err := s.api.Runs.CancelRun(s.ctx, &executorv1.CancelRunRequest{Id: id})
	if err == nil && run.GetState() != executorv1.Run_CANCELLED {
		run, err = s.api.Runs.GetRun(s.ctx, &executorv1.GetRunRequest{Id: id, Wait: true})
	}
	if err == nil && run.GetState() != executorv1.Run_CANCELLED {
		err = fmt.Errorf("a cancelled run is %v", run.GetState())
	}
	return err
}

func iterationOf(items int) workload {
	flow := chainOf("iterates", 1, `iteration: {template: "{{ index }}: {{ item.name | upper }}", separator: ";"}`)
	want := joinEach(items, ";", func(i int) string { return fmt.Sprintf("%d: CRATE %[1]d", i) })
	return workload{name: "iterates", flow: flow, input: listOf(items, `{"name":"crate #"}`), want: strconv.Quote(want)}
}

func filterOf(items int) workload {
	flow := fmt.Sprintf(`name: filters
nodes:
- {name: Start, start: {}}
- {name: Low, filter: {field: n, operator: less_than, value: "%d"}}
- {name: Both, merge: {mode: json}}
- {name: Done, output: {}}
edges: [{from: Start, to: Low}, {from: Low, port: "true", to: Both}, {from: Low, port: "false", to: Both}, {from: Both, to: Done}]
`, items/2)
	list := listOf(items, `{"n":#,"name":"crate #"}`)
	return workload{name: "filters", flow: flow, input: list, want: `{"Low":` + list + `}`}
}

func cycleOf(passes int, node string) workload {
	flow := fmt.Sprintf(`name: cycles
max_passes: %d
nodes:
- {name: Start, start: {}}
- {name: Work, %s}
- {name: More, condition: {key: Work.loop_count, operator: less_than, value: "%[1]d"}}
- {name: Count, transform: {value: "{Work.loop_count}"}}
- {name: Done, output: {}}
edges: [{from: Start, to: Work}, {from: Work, to: More}, {from: More, port: "true", to: Work}, {from: More, port: "false", to: Count}, {from: Count, to: Done}]
`, passes, node)
	return workload{name: "cycles", flow: flow, input: `"x"`, want: strconv.Itoa(passes)}
}

func (s site) appending(items int) (float64, error) {
	w := loopOf("appends", items, 1, `set: {mode: append, values: {log: "{current_output} `+strings.Repeat("x", 190)+`"}}`, "")
	flow := strings.NewReplacer("to: Done}", "to: Count}, {from: Count, to: Done}",
		"- {name: Done", `- {name: Count, transform: {template: "{{ session.log | length }}"}}`+"\n- {name: Done").Replace(w.flow)
	if err := s.publish(flow); err != nil {
		return 0, err
	}
	return stopwatch(func() error {
		run, err := s.api.Runs.StartRun(s.ctx, &executorv1.StartRunRequest{Flow: w.name, InputJson: w.input, SessionId: rand.Text(), Wait: true})
		if err != nil {
			return err
		}
		return gave(run, fmt.Sprintf(`"%d"`, items))
	})
}
