// Package notify is what executors tell each other over NATS. Any of it may be lost: SQL holds the truth, and is polled.
package notify

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

const (
	runSubject   = "headrace.run."
	ownerSubject = "headrace.owner"
	dueSubject   = "headrace.due"
	dueStream    = "HEADRACE_DUE"

	// backlog is how many messages a follower may fall behind before it must catch up from SQL.
	backlog = 256
)

// Kind says what a message about a run means.
type Kind byte

// For those who follow a run.
const (
	// Committed says that its journal has grown, and Released that its owner has given it up too.
	Committed Kind = 'c'
	Released  Kind = 'r'
	// TextSaved is Committed, if the journal has gained only text that was sent live.
	TextSaved Kind = 'p'
	// Text carries a piece of text that is not recorded yet.
	Text Kind = 't'
)

// For a run's owner.
const (
	// Signalled says that its inbox has grown.
	Signalled Kind = 's'
	// TextWanted asks it to record the text that it has sent live.
	TextWanted Kind = 'w'
	// Resting says that an executor keeps a parked run in memory. Its id follows the run's, after a space.
	Resting Kind = 'k'
)

// Bus sends and receives the messages. Sending never blocks and never fails.
type Bus struct {
	Conn   *nats.Conn
	outbox *outbox
}

// New returns the bus on a connection.
func New(conn *nats.Conn) Bus { return Bus{conn, &outbox{conn: conn}} }

func (b Bus) publish(subject string, data []byte) {
	b.outbox.add(&nats.Msg{Subject: subject, Data: data})
}

// TellFollowers sends a message without content to those who follow a run.
func (b Bus) TellFollowers(runID string, kind Kind) {
	b.publish(runSubject+runID, []byte{byte(kind)})
}

// SendText sends a piece of text to those who follow a run.
func (b Bus) SendText(runID string, piece *journal.TextPiece) {
	if data, err := (proto.MarshalOptions{}).MarshalAppend([]byte{byte(Text)}, piece); err == nil {
		b.publish(runSubject+runID, data)
	}
}

// Follow subscribes to a run until stop is called. Read each message with Read.
func (b Bus) Follow(runID string) (messages <-chan *nats.Msg, stop func()) {
	received := make(chan *nats.Msg, backlog)
	subscription, err := b.Conn.ChanSubscribe(runSubject+runID, received)
	return received, func() {
		if err == nil {
			_ = subscription.Unsubscribe()
		}
	}
}

// Read returns what a follower has been told.
func Read(message *nats.Msg) (Kind, *journal.TextPiece) {
	if len(message.Data) == 0 {
		return Committed, nil
	}
	if kind := Kind(message.Data[0]); kind != Text {
		return kind, nil
	}
	piece := &journal.TextPiece{}
	if proto.Unmarshal(message.Data[1:], piece) != nil {
		return Committed, nil
	}
	return Text, piece
}

// TellOwner sends a message to whichever executor owns a run.
func (b Bus) TellOwner(runID string, kind Kind) {
	b.publish(ownerSubject, append([]byte{byte(kind)}, runID...))
}

// Listen calls hear, which must not block, with what any run's owner is told, until stop is called.
func (b Bus) Listen(hear func(runID string, kind Kind)) (stop func(), err error) {
	subscription, err := b.Conn.Subscribe(ownerSubject, func(message *nats.Msg) {
		if len(message.Data) > 1 {
			hear(string(message.Data[1:]), Kind(message.Data[0]))
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

// Enqueue puts a hint that a run is due on the work queue.
func (b Bus) Enqueue(runID string) {
	b.publish(dueSubject, []byte(runID))
}

// Work takes hints off the work queue until ctx ends, and calls handle for each. While handle blocks,
// hints go to other executors. If NATS has lost the queue, Work makes it again.
func (b Bus) Work(ctx context.Context, handle func()) {
	for ctx.Err() == nil {
		if err := b.work(ctx, handle); err != nil {
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
}

// makeQueue keeps the queue on three servers, so that it outlasts one of them, or on one where NATS cannot do that.
func makeQueue(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name: dueStream, Subjects: []string{dueSubject}, Retention: jetstream.WorkQueuePolicy,
		Storage: jetstream.MemoryStorage, MaxMsgs: 1000, MaxAge: time.Minute, Replicas: 3,
	}
	stream, err := js.CreateOrUpdateStream(ctx, config)
	if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
		return stream, err
	}
	// A queue that exists keeps its replicas.
	if stream, err = js.Stream(ctx, dueStream); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	config.Replicas = 1
	return js.CreateStream(ctx, config)
}

func (b Bus) work(ctx context.Context, handle func()) error {
	js, err := jetstream.New(b.Conn)
	if err != nil {
		return err
	}
	setUp, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	stream, err := makeQueue(setUp, js)
	if err != nil {
		return err
	}
	consumer, err := stream.CreateOrUpdateConsumer(setUp, jetstream.ConsumerConfig{Durable: "executors", AckWait: 5 * time.Second, MaxDeliver: 2})
	if err != nil {
		return err
	}
	hints, err := consumer.Messages(jetstream.PullMaxMessages(8), jetstream.PullExpiry(10*time.Second))
	if err != nil {
		return err
	}
	defer hints.Stop()
	for {
		hint, err := hints.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		_ = hint.Ack()
		handle()
	}
}
