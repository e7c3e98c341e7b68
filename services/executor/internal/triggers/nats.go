package triggers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// What one replica holds of a core subject while it is busy. NATS drops what comes on top.
const (
	pendingMessages = 10_000
	pendingBytes    = 16 << 20
)

// subjectPrefix confines a workspace on the operator's NATS. The default one is the operator's own, and flow.CheckSubject keeps it out of the others'.
func subjectPrefix(workspace string, source *flowv1.NatsSource) string {
	if source.GetConnection() != "" || workspace == auth.DefaultWorkspace {
		return ""
	}
	return "headrace.events." + workspace + "."
}

func (t *trigger) subject() string {
	return subjectPrefix(t.workspace, t.spec.GetNats()) + t.spec.GetNats().GetSubject()
}

// group names the queue group or the consumer that the replicas share.
func (t *trigger) group() string {
	sum := sha256.Sum256([]byte(t.workspace + "\x00" + t.name + "\x00" + t.subject() + "\x00" + t.spec.GetNats().GetConnection()))
	return "headrace-" + hex.EncodeToString(sum[:12])
}

// listen reads the trigger's subject until ctx ends, and starts anew after each failure.
func (t *trigger) listen(ctx context.Context) {
	const firstPause = 250 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		if err := t.listenOnce(ctx); err != nil {
			message := err.Error()
			if t.conn != nil {
				message = t.conn.Redact(message)
			}
			t.note(ctx, fault.Refused(cmp.Or(fault.Reason(err), "NATS_FAILED"), "cannot listen on %s: %s", fault.Quote(t.subject()), message))
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		if clock.Sleep(ctx, pause) != nil {
			return
		}
	}
}

func (t *trigger) listenOnce(ctx context.Context) (err error) {
	conn := t.runner.Bus
	if t.conn != nil {
		if conn, err = connect(ctx, t.conn, t.runner.Dial); err != nil {
			return err
		}
		defer conn.Close()
	}
	if t.spec.GetNats().GetJetstream() {
		return t.consume(ctx, conn)
	}
	return t.subscribe(ctx, conn)
}

// subscribe reads a core subject, whose messages each reach one replica at most.
func (t *trigger) subscribe(ctx context.Context, conn *nats.Conn) error {
	// Nobody else has the messages that are here, so they get a moment longer than the trigger.
	handling, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	sub, err := conn.QueueSubscribe(t.subject(), t.group(), func(msg *nats.Msg) {
		event := store.TriggerEvent{Remember: 24 * time.Hour}
		if id := msg.Header.Get(nats.MsgIdHdr); id != "" {
			event.Key = "message " + id
		}
		_ = persist(handling, func() error { // What fails has been noted.
			err := t.receive(handling, event, msg, time.Now())
			// A commit that failed this way may have been made, and without a key a second try could not tell.
			if event.Key == "" && errors.Is(err, store.ErrUncertain) {
				t.note(handling, fault.Refused("MESSAGES_DROPPED", "the database failed while a message's run was being stored, so it may have none"))
				return nil
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	defer func() { _ = sub.Unsubscribe() }() // It fails if it has ended already.
	if err := sub.SetPendingLimits(pendingMessages, pendingBytes); err != nil {
		return err
	}
	for reported := 0; clock.Sleep(ctx, time.Second) == nil; {
		// The server keeps the connection of a user who may not read the subject.
		if refusal := conn.LastError(); t.conn != nil && errors.Is(refusal, nats.ErrPermissionViolation) {
			return refusal
		}
		dropped, err := sub.Dropped()
		if err != nil {
			return cmp.Or(conn.LastError(), nats.ErrConnectionClosed)
		}
		if dropped > reported {
			t.note(ctx, fault.Refused("MESSAGES_DROPPED", "%d messages came faster than runs could start and were dropped; jetstream would keep them", dropped-reported))
			reported = dropped
		}
	}
	drained := make(chan struct{})
	sub.SetClosedHandler(func(string) { close(drained) })
	if sub.Drain() == nil {
		select {
		case <-drained:
		case <-time.After(chorePatience):
		}
	}
	return nil
}

func (t *trigger) receive(ctx context.Context, event store.TriggerEvent, msg *nats.Msg, at time.Time) error {
	_, _, err := t.fire(ctx, event, func() (*value.Object, error) {
		headers := make(map[string]string, len(msg.Header))
		for name, values := range msg.Header {
			headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
		}
		keys, err := t.eventKeys(headers, msg.Data, at)
		if err != nil {
			return nil, err
		}
		return keys.Set("subject", strings.ToValidUTF8(strings.TrimPrefix(msg.Subject, subjectPrefix(t.workspace, t.spec.GetNats())), "\uFFFD")), nil
	})
	return err
}
