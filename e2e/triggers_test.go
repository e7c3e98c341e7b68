package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// threeServers returns a workspace of three servers on one PostgreSQL and one NATS, and a connection to the latter.
func threeServers(t *testing.T) (*workspace, *nats.Conn) {
	cluster.require(t)
	servers := &platform{dir: t.TempDir()}
	check(t, servers.startServers(testContext(t)))
	t.Cleanup(servers.nats.Stop)
	p := embedded.ownWith(t, deploy.Config{DatabaseURL: servers.databaseURL, NATSURL: servers.nats.URL, Replicas: 3, Flags: usualFlags(withShortLease)})
	w := p.workspace(t)
	w.publish(chain("echo"))
	return w, joinNATS(t, servers.nats.URL)
}

func joinNATS(t *testing.T, address string) *nats.Conn {
	conn, err := nats.Connect(address)
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func (w *workspace) runsOf(trigger string) []*executorv1.Run {
	w.t.Helper()
	page, err := w.Runs.ListRuns(w.ctx, &executorv1.ListRunsRequest{Trigger: trigger, PageSize: 1000})
	check(w.t, err)
	return page.GetRuns()
}

// eachOnce checks that a trigger has started one run for each of the numbers below count.
func (w *workspace) eachOnce(trigger string, count int) {
	w.t.Helper()
	runs, outputs := w.runsOf(trigger), map[string]bool{}
	for _, run := range runs {
		outputs[w.settled(run.GetId()).GetOutputJson()] = true
	}
	same(w.t, "runs and distinct outputs of "+trigger, []int{len(runs), len(outputs)}, []int{count, count})
}

func TestEachEventStartsOneRunThroughKills(t *testing.T) {
	t.Parallel()
	const messages, hooks = 300, 30
	w, conn := threeServers(t)
	path := w.publishHook("hook", "standard", "")
	w.publish("{kind: trigger, name: stream, flow: echo, nats: {subject: 'orders.*', jetstream: true}}")
	w.awaitTriggerError("stream", "STREAM_NOT_FOUND")
	subject := w.trigger("stream").GetSubject()
	js, err := jetstream.New(conn)
	check(t, err)
	stream, err := js.CreateStream(w.ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{subject}})
	check(t, err)
	for round := range 3 {
		for i := range messages / 3 {
			check(t, errorOf(js.Publish(w.ctx, strings.Replace(subject, "*", "new", 1), fmt.Append(nil, round*messages+i))))
		}
		eventually(w.ctx, t, "the round has begun", func() bool { return len(w.runsOf("stream")) > round*messages/3 })
		w.platform.replica(round).Executor.Kill()
		check(t, w.platform.replica(round).Revive(w.ctx))
	}
	for i := range hooks {
		var replicas sync.WaitGroup
		body, ids := fmt.Sprint(i), make([]string, 3)
		for n := range ids {
			replicas.Go(func() { ids[n] = w.via(n).post(path, body, signed(t, body, 0, body)...).body })
		}
		replicas.Wait()
		for _, id := range ids {
			same(t, "the run", fromJSON[hookReply](t, id).RunID, fromJSON[hookReply](t, ids[0]).RunID)
		}
	}
	settled := func() bool {
		info := <-stream.ListConsumers(w.ctx).Info()
		return info != nil && info.NumPending == 0 && info.NumAckPending == 0
	}
	eventually(w.ctx, t, "every message is acknowledged", settled)
	// A consumer that is lost brings every message again.
	check(t, stream.DeleteConsumer(w.ctx, <-stream.ConsumerNames(w.ctx).Name()))
	eventually(w.ctx, t, "they have been acknowledged again", settled)
	w.eachOnce("stream", messages)
	w.eachOnce("hook", hooks)

	w.deleteTrigger("stream")
	eventually(w.ctx, t, "the consumer is gone", func() bool { return <-stream.ConsumerNames(w.ctx).Name() == "" })
}

func TestCoreSubjectsStayInTheirWorkspace(t *testing.T) {
	t.Parallel()
	w, conn := threeServers(t)
	other := w.platform.workspace(t)
	other.publish(chain("echo"))
	for _, subject := range []string{">", "*.events.>", "headrace.run.*", "_INBOX.>", "$JS.API.>"} {
		source := w.sources(fmt.Sprintf("{kind: trigger, name: all, flow: echo, nats: {subject: %q}}", subject))
		refused(t, errorOf(w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: source})), codes.InvalidArgument, "cannot start with")
	}
	const trigger = `{kind: trigger, name: core, flow: echo, input: "{subject} {body}", nats: {subject: 'orders.>'}}`
	other.publish(trigger)
	w.publish(trigger)
	// A message with an id may be sent until it has been heard.
	first := &nats.Msg{Subject: strings.Replace(w.trigger("core").GetSubject(), ">", "new", 1), Data: []byte("first"), Header: nats.Header{nats.MsgIdHdr: {"1"}}}
	eventually(w.ctx, t, "the trigger listens", func() bool { return conn.PublishMsg(first) == nil && len(w.runsOf("core")) > 0 })
	succeeded(t, w.settled(w.runsOf("core")[0].GetId()), "orders.new first")
	check(t, conn.Publish("orders.new", []byte("nobody's")))
	for i := range 60 {
		check(t, errors.Join(conn.PublishMsg(first), conn.Publish(first.Subject, fmt.Append(nil, i))))
	}
	eventually(w.ctx, t, "all have runs", func() bool { return len(w.runsOf("core")) > 60 })
	w.eachOnce("core", 61)
	same(t, "the other workspace's runs", len(other.listRuns()), 0)
}

func TestATriggerReadsItsOwnNATS(t *testing.T) {
	t.Parallel()
	server := testenv.NATS(t)
	conn := joinNATS(t, server.URL)
	js, err := jetstream.New(conn)
	check(t, err)
	check(t, errorOf(js.CreateStream(testContext(t), jetstream.StreamConfig{Name: "JOBS", Subjects: []string{"jobs"}, Retention: jetstream.WorkQueuePolicy})))
	documents := chain("echo") + fmt.Sprintf(`---
{kind: connection, name: ours, type: nats, base_url: %q}
---
{kind: trigger, name: jobs, flow: echo, nats: {subject: jobs, connection: ours, jetstream: true}}
---
{kind: trigger, name: nowhere, flow: echo, nats: {subject: jobs}}`, server.URL)

	guarded := embedded.ownWith(t, deploy.Config{}).workspace(t)
	guarded.publish(documents)
	guarded.awaitTriggerError("jobs", "EGRESS_DENIED")
	guarded.awaitTriggerError("nowhere", "NO_NATS")

	w := embedded.shared(t).workspace(t)
	for _, body := range []string{"\xff", strings.Repeat("long ", 20_000)} {
		check(t, errorOf(js.Publish(w.ctx, "jobs", []byte(body))))
	}
	w.publish(documents)
	w.awaitTriggerError("jobs", "INVALID_BODY")
	eventually(w.ctx, t, "the sound message has its run", func() bool { return len(w.runsOf("jobs")) == 1 })
	succeeded(t, w.settled(w.runsOf("jobs")[0].GetId()), strings.Repeat("long ", 20_000))
	w.deleteTrigger("jobs")
}

func TestCronTicksOnceAndMakesUpForOneTick(t *testing.T) {
	t.Parallel()
	w, _ := threeServers(t)
	zone, err := time.LoadLocation("Asia/Kathmandu")
	check(t, err)
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d).In(zone).Truncate(time.Minute) }
	recent, old := ago(10*time.Minute), ago(2*time.Hour)
	w.publish(gatedFlow)
	for name, at := range map[string]time.Time{"recent": recent, "old": old} {
		w.publish(fmt.Sprintf(`{kind: trigger, name: %s, flow: echo, input: "{time}", cron: %d %d * * *, time_zone: Asia/Kathmandu}`, name, at.Minute(), at.Hour()))
	}
	w.publish(`{kind: trigger, name: often, flow: gated, input: x, cron: "* * * * *"}`)
	same(t, "the next time", w.trigger("recent").GetNextTime().AsTime().Unix(), recent.Add(24*time.Hour).Unix())

	// It is as if the triggers had been published yesterday, and every server had been down since.
	db, err := sqldb.OpenPostgres(w.ctx, w.platform.databaseURL)
	check(t, err)
	defer db.Close()
	check(t, errorOf(db.Exec(w.ctx, `UPDATE registry_revisions SET create_time = create_time - $1`, (24*time.Hour).Microseconds())))
	w.platform.crash(t)
	eventually(w.ctx, t, "the missed tick has run", func() bool { return len(w.runsOf("recent")) > 0 })
	succeeded(t, w.settled(w.runsOf("recent")[0].GetId()), recent.Format(time.RFC3339))
	w.awaitTriggerError("often", "OVERLAP") // At the next full minute.
	same(t, "runs", []int{len(w.runsOf("recent")), len(w.runsOf("old")), len(w.runsOf("often"))}, []int{1, 0, 1})
}
