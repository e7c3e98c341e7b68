package notify_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/bus"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// working takes hints off the queue at url. Its function returns once a hint that it sent has come through.
func working(t *testing.T, url string) (_ *nats.Conn, awaitHint func(when string)) {
	conn, err := bus.Connect(url)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	b, hints := notify.New(conn.Conn), make(chan struct{})
	var worker sync.WaitGroup
	t.Cleanup(worker.Wait)
	worker.Go(func() {
		b.Work(t.Context(), func() {
			select {
			case hints <- struct{}{}:
			default:
			}
		})
	})
	return conn.Conn, func(when string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		// More must come than the worker can have held from before.
		for got, again := 0, time.Tick(20*time.Millisecond); got < 20; {
			select {
			case <-again:
				b.Enqueue("run")
			case <-hints:
				got++
			case <-ctx.Done():
				t.Fatalf("no hints came through %s", when)
			}
		}
	}
}

func TestTheWorkQueueOutlastsANodeAndIsRemadeAfterAWipe(t *testing.T) {
	t.Parallel()
	cluster := testenv.ClusterOfNATS(t)
	conn, awaitHint := working(t, cluster.URL)
	leader := func() testenv.Faults {
		js, err := jetstream.New(conn)
		check(t, err)
		queue, err := js.Stream(t.Context(), "HEADRACE_DUE")
		check(t, err)
		if info := queue.CachedInfo(); info.Config.Replicas != 3 {
			t.Fatalf("the queue has %d replicas", info.Config.Replicas)
		}
		return cluster.Nodes[strings.TrimPrefix(queue.CachedInfo().Cluster.Leader, "node-")[0]-'0'].Faults()
	}
	awaitHint("at first")
	leader().Crash()
	awaitHint("without the queue's leader")
	check(t, cluster.Destroy())
	check(t, cluster.Start(t.Context()))
	awaitHint("after a wipe")
	check(t, leader().Freeze())
	awaitHint("with the queue's leader frozen")
}

func TestTheWorkQueueMakesDoWithOneServer(t *testing.T) {
	t.Parallel()
	server := testenv.NATS(t)
	_, awaitHint := working(t, server.URL)
	awaitHint("at first")
	check(t, server.Wipe())
	awaitHint("after a wipe")
}

// stuckDialer fails once, so that connecting goes on in the background, and then does not return until the test ends.
type stuckDialer struct {
	tries        int
	stuck, ended chan struct{}
}

func (d *stuckDialer) Dial(string, string) (net.Conn, error) {
	if d.tries++; d.tries == 2 {
		close(d.stuck)
		<-d.ended
	}
	return nil, errors.New("no answer")
}

func TestSendingDoesNotWaitForAServerThatDoesNotAnswer(t *testing.T) {
	dialer := &stuckDialer{stuck: make(chan struct{}), ended: make(chan struct{})}
	conn, err := bus.Connect("nats://"+testenv.FreeAddr(t), nats.SetCustomDialer(dialer))
	check(t, err)
	defer conn.Close()
	defer close(dialer.ended)
	<-dialer.stuck
	b, sent := notify.New(conn.Conn), make(chan struct{})
	go func() {
		defer close(sent)
		piece := &journal.TextPiece{Text: &executorv1.Text{Text: strings.Repeat("x", 1<<20)}}
		for range 32 {
			b.SendText("run", piece)
			b.TellFollowers("run", notify.Committed)
		}
	}()
	select {
	case <-sent:
	case <-time.After(time.Minute):
		t.Error("sending waits for NATS")
	}
}
