package main

import (
	"context"
	"fmt"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

// mostGrowth bounds the cost of a unit at ten times the size, against its cost before.
const mostGrowth = 1.5

// sized is a job that is timed at a size, and at ten times that.
type sized struct {
	name string
	size int
	// time does the job once, checks it, and returns the seconds of the part that counts.
	time func(size int) (float64, error)
}

// site is a platform on which sized jobs are done.
type site struct {
	*lab
	*platform
	ctx context.Context
}

func growth(ctx context.Context, l *lab) error {
	mock, model := newMock(), newChatMock()
	defer mock.Close()
	defer model.Close()
	p, err := l.deploy(ctx, onPostgres, mockConnection(model.URL))
	if err != nil {
		return err
	}
	defer p.stop()
	s := site{l, p, ctx}
	pure := func(items int) workload { return loopOf("pure", items, 1, exclaim, `"item #!"`) }
	return l.grow(onPostgres, true, append([]sized{
		{"Nodes in a chain", 200, s.running(longChain)},
		{"Nodes side by side", 200, s.running(wideFan)},
		{"Loop items, a template each", 1000, s.running(pure)},
		{"Loop items, an HTTP call each, 8 at once", 1000, s.running(func(items int) workload {
			return loopOf("calls", items, 8, `http: {url: "`+mock.URL+`"}`, mockReply)
		})},
		{"Loop items, an approval each, decided one by one", 100, s.approving(func(items int) workload {
			return loopOf("asks", items, 1, "approval: {expires_after: 7d}", `"item #"`)
		})},
		{"Loop items, their steps listed 100 to a page", 1000, s.afterRun(pure, s.listSteps)},
		{"Loop items, their events read again", 1000, s.afterRun(pure, func(id string, w workload, _ int) error {
			return p.watch(ctx, id, w.want, func(*executorv1.Event) error { return nil })
		})},
	}, s.conversations()...))
}

func mockConnection(url string) string {
	return fmt.Sprintf("{kind: connection, name: mock, type: openai, base_url: %q}\n", url+"/v1")
}

// grow prints what each job takes in all and for each unit, at both sizes.
func (l *lab) grow(as layout, targets bool, jobs []sized) error {
	printHeader(string(as), "Size", "Each", "Ten times the size", "In all", "Each", "Ratio")
	for _, job := range jobs {
		if !l.wants(string(as) + ": " + job.name) {
			continue
		}
		var each [2][]float64
		for range l.rounds {
			for i, size := range []int{job.size, 10 * job.size} {
				seconds, err := job.time(size)
				if err != nil {
					return fmt.Errorf("%s: %w", job.name, err)
				}
				each[i] = append(each[i], seconds/float64(size))
			}
		}
		small, large := median(each[0]), median(each[1])
		printRow(job.name, fmt.Sprint(job.size), duration(small), fmt.Sprint(10*job.size), duration(large*float64(10*job.size)), duration(large), fmt.Sprintf("%.2f", large/small))
		if targets {
			l.atMost("Growth: "+strings.ToLower(job.name[:1])+job.name[1:], large/small, mostGrowth, "x")
		}
	}
	return nil
}

func (s site) publish(flow string) error {
	_, err := s.api.Definitions.Publish(s.ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: flow}}})
	return err
}

// afterRun times what is done once a flow has run until it ended or waited.
func (s site) afterRun(of func(size int) workload, work func(runID string, w workload, size int) error) func(int) (float64, error) {
	return func(size int) (float64, error) {
		w := of(size)
		if err := s.publish(w.flow); err != nil {
			return 0, err
		}
		run, err := s.api.Runs.StartRun(s.ctx, &executorv1.StartRunRequest{Flow: w.name, InputJson: w.input, Wait: true})
		if err != nil {
			return 0, err
		}
		return stopwatch(func() error { return work(run.GetId(), w, size) })
	}
}

// running times a run that is not its flow's first.
func (s site) running(of func(size int) workload) func(int) (float64, error) {
	return s.afterRun(of, func(_ string, w workload, _ int) error { return s.run(s.ctx, w) })
}

// approving decides one approval each time that the run has come to wait.
func (s site) approving(of func(size int) workload) func(int) (float64, error) {
	return s.afterRun(of, func(id string, w workload, _ int) error {
		var pending []string
		return s.watch(s.ctx, id, w.want, func(event *executorv1.Event) (err error) {
			if approval := event.GetApproval(); approval.GetState() == executorv1.Approval_PENDING {
				pending = append(pending, approval.GetId())
			} else if event.GetRun().GetState() == executorv1.Run_WAITING && len(pending) > 0 {
				_, err = s.api.Approvals.Approve(s.ctx, &executorv1.DecideRequest{Id: pending[0]})
				pending = pending[1:]
			}
			return err
		})
	})
}

func (s site) listSteps(id string, _ workload, items int) error {
	req, count := &executorv1.ListStepsRequest{Id: id, PageSize: 100}, 0
	for more := true; more; more = req.GetPageToken() != "" {
		page, err := s.api.Runs.ListSteps(s.ctx, req)
		if err != nil {
			return err
		}
		req.PageToken, count = page.GetNextPageToken(), count+len(page.GetSteps())
	}
	return counted("steps", count, items+3)
}

func counted(what string, count, want int) error {
	if count != want {
		return fmt.Errorf("there were %d %s, not %d", count, what, want)
	}
	return nil
}
