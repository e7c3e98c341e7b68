package e2e

import (
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// memoryFlow returns every input of its session so far.
func memoryFlow(name string) string {
	return chain(name, `{name: Keep, set: {mode: append, values: {seen: "{input}"}}}`, `{name: Seen, transform: {value: "{session.seen}"}}`)
}

var threeModelSteps = chain("three",
	`{name: First, model: {prompt: "a {input}"}}`,
	`{name: Second, model: {prompt: "b {First.response}"}}`,
	`{name: Third, model: {prompt: "c {Second.response}"}}`)

// atOnce makes n calls at the same time.
func atOnce(t *testing.T, n int, call func(i int) error) {
	t.Helper()
	var group errgroup.Group
	begin := make(chan struct{})
	for i := range n {
		group.Go(func() error {
			<-begin
			return call(i)
		})
	}
	close(begin)
	check(t, group.Wait())
}

func TestARepeatedRequestGivesTheSameRun(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("shout", `{name: Shout, model: {}}`))
		runs := make([]*executorv1.Run, 8)
		atOnce(t, len(runs), func(i int) (err error) {
			runs[i], err = w.via(i).Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "shout", InputJson: `"hi"`, RequestId: "order-7", Wait: true})
			return err
		})
		for _, run := range runs {
			succeeded(t, run, "HI")
			same(t, "id", run.GetId(), runs[0].GetId())
		}
		w.rest(http.MethodPost, "/v1/flows/shout/runs", `{"input": "hi", "request_id": "order-7"}`).expect(t, http.StatusOK, runs[0].GetId())
		same(t, "runs", len(w.listRuns()), 1)
		same(t, "prompts", w.prompts(), []string{"hi"})
	})
}

func TestSessions(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(memoryFlow("memory") + "---\n" + memoryFlow("other"))
		for i, turn := range []struct {
			flow, session, input string
			want                 []string
		}{
			{"memory", "ada", "a", []string{"a"}},
			{"memory", "ada", "b", []string{"a", "b"}},
			{"memory", "bob", "c", []string{"c"}},
			{"other", "ada", "d", []string{"d"}},
			{"memory", "", "e", []string{"e"}},
			{"memory", "", "f", []string{"f"}},
		} {
			req := &executorv1.StartRunRequest{Flow: turn.flow, SessionId: turn.session, InputJson: toJSON(t, turn.input), Wait: true}
			succeeded(t, w.via(i).submit(req), turn.want)
		}

		crowd := &executorv1.StartRunRequest{Flow: "memory", SessionId: "crowd", InputJson: "1", Wait: true}
		atOnce(t, 20, func(i int) error { return errorOf(w.via(i).Runs.StartRun(w.ctx, crowd)) })
		same(t, "appends", len(fromJSON[[]int](t, w.submit(crowd).GetOutputJson())), 21)
	})
}

func TestCancel(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(threeModelSteps + "---\n" + gatedFlow + "---\n" + chain("slow", `{name: Pause, wait: {duration: 1h}}`))
		w.server.Hold(0)
		calling, timed, gated := w.start("three", "x"), w.run("slow", "x"), w.run("gated", "x")
		w.awaitModel(0)
		for _, id := range []string{calling, timed.GetId(), gated.GetId()} {
			w.via(1).rest(http.MethodPost, "/v1/runs/"+id+":cancel", "{}").expect(t, http.StatusOK, id)
			inState(t, w.ended(id), executorv1.Run_CANCELLED)
		}
		same(t, "the step in flight", w.steps(calling)["First"].GetState(), executorv1.Step_CANCELLED)
		same(t, "prompts", w.prompts(), []string{"a x"})
		same(t, "the approval", w.approval(pending(t, gated, 1)[0].GetId()).GetState(), executorv1.Approval_WITHDRAWN)

		late, err := w.Runs.CancelRun(w.ctx, &executorv1.CancelRunRequest{Id: w.run("three", "y").GetId()})
		check(t, err)
		succeeded(t, late, "C B A Y")
	})
}

func TestFork(t *testing.T) {
	script := append([]scripted.Entry{{Text: "one"}, {Status: http.StatusBadRequest}}, answers("two", "three", "other", "new")...)
	inBoth(t, func(t *testing.T, w *workspace) {
		fork := func(req *executorv1.ForkRunRequest) *executorv1.Run {
			req.Wait = true
			run, err := w.via(1).Runs.ForkRun(w.ctx, req)
			check(t, err)
			same(t, "forked_from", run.GetForkedFrom(), req.GetId())
			return run
		}
		w.publish(threeModelSteps)
		broken := w.run("three", "x")
		inState(t, broken, executorv1.Run_FAILED)
		same(t, "the step that failed", broken.GetError().GetStep(), "Second")

		mended := fork(&executorv1.ForkRunRequest{Id: broken.GetId()})
		succeeded(t, mended, "three")
		steps := w.steps(mended.GetId())
		same(t, "inherited", []bool{steps["First"].GetInherited(), steps["Second"].GetInherited()}, []bool{true, false})

		w.publish(chain("three", `{name: First, model: {}}`, `{name: Second, model: {}}`, `{name: Third, model: {prompt: "newer {Second.response} {input}"}}`))
		old := fork(&executorv1.ForkRunRequest{Id: mended.GetId(), Step: "Third"})
		succeeded(t, old, "other")
		newer := fork(&executorv1.ForkRunRequest{Id: mended.GetId(), Step: "Third", Flow: "three"})
		succeeded(t, newer, "new")
		same(t, "revisions", []int32{old.GetRevision(), newer.GetRevision()}, []int32{1, 2})
		same(t, "prompts", w.prompts(), []string{"a x", "b one", "b one", "c two", "c two", "newer two x"})
		inState(t, w.settled(broken.GetId()), executorv1.Run_FAILED)
	}, script...)
}

func TestARunKeepsItsRevisions(t *testing.T) {
	version := func(v string) string {
		return chain("parent", `{name: Gate, approval: {}}`, `{name: Sub, subflow: {flow: child}}`, `{name: Tag, transform: {value: "parent `+v+`, {current_output}"}}`) +
			"---\n" + chain("child", `{name: Tag, transform: {value: child `+v+`}}`)
	}
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(version("1"))
		w.shell().headrace("flows", "alias", "parent@1", "prod").expect(t, 0)
		before := w.run("parent", "x")
		w.publish(version("2"))
		after, pinned := w.run("parent", "x"), w.run("parent@prod", "x")
		for _, name := range []string{"parent", "child"} {
			check(t, errorOf(w.Definitions.DeleteDefinition(w.ctx, &registryv1.DeleteDefinitionRequest{Kind: "flow", Name: name})))
		}
		for run, want := range map[*executorv1.Run]string{before: "parent 1, child 1", after: "parent 2, child 2", pinned: "parent 1, child 2"} {
			w.via(1).approve(pending(t, run, 1)[0].GetId())
			succeeded(t, w.ended(run.GetId()), want)
		}
	})
}
