package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// downAndFrozen calls test once for each way in which a server fails.
func downAndFrozen(t *testing.T, server testenv.Faults, test func(fail, mend func())) {
	test(server.Crash, func() { check(t, server.Start(testContext(t))) })
	test(func() { check(t, server.Freeze()) }, func() { check(t, server.Thaw()) })
}

func TestWithoutPostgreSQLCallsFailAndRunsWait(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	p := cluster.ownWith(t, deploy.Config{DatabaseURL: database.NewDatabase(t), Flags: usualFlags()})
	downAndFrozen(t, database.Faults(), func(fail, mend func()) {
		w := p.workspace(t)
		w.publish(threeModelSteps)
		release := w.server.Hold(1)
		id := w.start("three", "x")
		w.awaitModel(1)
		fail()
		release()
		w.unavailable("GET", "/v1/runs/"+id, "")
		same(t, "readiness", w.probe(w.replica.Executor, "/readyz").status, http.StatusServiceUnavailable)
		same(t, "liveness", w.probe(w.replica.Executor, "/healthz").status, http.StatusOK)
		same(t, "calls before the result of the last is on record", len(w.prompts()), 2)
		mend()
		w.awaitService("GET", "/v1/runs/"+id+"?wait=true", "")
		succeeded(t, w.ended(id), "C B A X")
		same(t, "readiness", w.probe(w.replica.Executor, "/readyz").status, http.StatusOK)
	})
}

func TestOutagesOfPostgreSQLAreNoCrashLoop(t *testing.T) {
	t.Parallel()
	const outages = 5
	database := testenv.Postgres(t)
	w := cluster.ownWith(t, deploy.Config{DatabaseURL: database.NewDatabase(t), Flags: usualFlags(withShortLease)}).workspace(t)
	// Each call hands the test a channel on which it waits to be answered, and which it closes if its executor hangs up.
	calls := make(chan chan string)
	slow := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		answer := make(chan string)
		select {
		case calls <- answer:
		case <-w.ctx.Done():
		}
		select {
		case text := <-answer:
			fmt.Fprint(out, text)
		case <-r.Context().Done():
			close(answer)
		case <-w.ctx.Done():
		}
	}))
	t.Cleanup(slow.Close)
	next := func() (answer chan string) {
		select {
		case answer = <-calls:
		case <-w.ctx.Done():
			t.Fatal("the call was not made again")
		}
		return answer
	}
	w.publish(chain("slow", `{name: Call, http: {url: "`+slow.URL+`"}}`))
	id := w.start("slow", "x")
	for range outages {
		hungUp := next()
		database.Faults().Crash()
		<-hungUp
		check(t, database.Faults().Start(w.ctx))
	}
	next() <- "at last"
	w.awaitService("GET", "/v1/runs/"+id+"?wait=true", "")
	succeeded(t, w.ended(id), "at last")
}

func TestWithoutNATSRunsGoOn(t *testing.T) {
	t.Parallel()
	p := cluster.own(t)
	downAndFrozen(t, p.nats.Faults(), func(fail, mend func()) {
		w := p.workspace(t)
		w.publish(threeModelSteps + "---\n" + gatedFlow)
		fail()
		succeeded(t, w.via(1).ended(w.start("three", "x")), "C B A X")
		gated := w.run("gated", "x")
		w.via(1).approve(pending(t, gated, 1)[0].GetId())
		succeeded(t, w.ended(gated.GetId()), "x")
		mend()
	})
}

func TestWithoutS3CallsFailAndRunsWait(t *testing.T) {
	t.Parallel()
	s3 := testenv.S3(t)
	p := cluster.ownWith(t, deploy.Config{
		Flags: usualFlags("--blob-url=s3://" + s3.Bucket + "?endpoint=" + s3.Endpoint),
		Env:   []string{"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey, "AWS_MAX_ATTEMPTS=1"},
	})
	large := strings.Repeat("x", 300<<10)
	downAndFrozen(t, s3.Faults(), func(fail, mend func()) {
		w := p.workspace(t)
		w.publish(chain("large", `{name: Hold, http: {url: BASE/echo}}`, `{name: Grow, transform: {value: "{input}{input}"}}`) + "---\n" + chain("echo"))
		release := w.server.HoldHit(0)
		id := w.start("large", large[:len(large)/2])
		w.awaitHit(0)
		fail()
		release()
		late, started := p.replica(1).Executor, make(chan error, 1)
		late.Kill()
		go func() { started <- late.Start(w.ctx) }()
		_, err := w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "echo", InputJson: toJSON(t, large)})
		refused(t, err, codes.Unavailable, "is down; try again")
		succeeded(t, w.run("echo", "small"), "small")
		w.awaitWaiting(late)
		mend()
		check(t, <-started)
		succeeded(t, w.ended(id), large)
	})
}
