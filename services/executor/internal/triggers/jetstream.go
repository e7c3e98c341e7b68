package triggers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// ackWait is how long after a replica's death its messages go to another.
	ackWait = 10 * time.Second
	// abandonedAfter is when NATS deletes a consumer that nobody reads, such as that of a trigger deleted during an outage.
	abandonedAfter = 30 * 24 * time.Hour
	prefetched     = 8
	apiPatience    = 5 * time.Second
)

// consume reads a stream through a durable consumer that the replicas share. A message is acknowledged once its run is stored.
func (t *trigger) consume(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(apiPatience))
	if err != nil {
		return err
	}
	// The stream is found by the subject, so that a workspace can name none that is not its own.
	stream, err := js.StreamNameBySubject(ctx, t.subject())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return fault.Refused("STREAM_NOT_FOUND", "no JetStream stream holds it")
	} else if err != nil {
		return err
	}
	defer t.dropConsumer(ctx, js, stream)
	consumer, err := js.Consumer(ctx, stream, t.group())
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		consumer, err = js.CreateConsumer(ctx, stream, t.consumerConfig(ctx, js, stream))
	}
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(prefetched), jetstream.PullExpiry(ackWait), jetstream.PullHeartbeat(ackWait/4))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for {
		msg, err := messages.Next()
		if err == nil {
			err = t.settle(ctx, msg)
		}
		if err != nil {
			return err
		}
	}
}

func (t *trigger) consumerConfig(ctx context.Context, js jetstream.JetStream, stream string) jetstream.ConsumerConfig {
	cfg := jetstream.ConsumerConfig{
		Durable: t.group(), Description: "Headrace trigger " + t.workspace + "/" + t.name, FilterSubject: t.subject(),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, InactiveThreshold: abandonedAfter,
	}
	// A work queue can be read only from its start. Of any other stream, what came before the trigger is left alone.
	if found, err := js.Stream(ctx, stream); err != nil || found.CachedInfo().Config.Retention != jetstream.WorkQueuePolicy {
		// Should a consumer be lost, its successor must not go back beyond the receipts.
		start := time.Now().Add(-abandonedAfter)
		if t.since.After(start) {
			start = t.since
		}
		cfg.DeliverPolicy, cfg.OptStartTime = jetstream.DeliverByStartTimePolicy, &start
	}
	return cfg
}

// settle starts a message's run. An acknowledgement that is lost brings the message again, which then finds its receipt.
func (t *trigger) settle(ctx context.Context, msg jetstream.Msg) error {
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	// The time tells a stream from an earlier one of the same name, whose numbers it uses again.
	event := store.TriggerEvent{Key: fmt.Sprintln("stream", meta.Stream, meta.Sequence.Stream, meta.Timestamp.UnixNano()), Remember: redeliveries}
	err = persist(ctx, func() error {
		err := t.receive(ctx, event, &nats.Msg{Subject: msg.Subject(), Header: msg.Headers(), Data: msg.Data()}, meta.Timestamp)
		if err != nil {
			_ = msg.InProgress()
		}
		return err
	})
	switch {
	case err == nil:
		return msg.Ack()
	case hopeless(err):
		return msg.Term()
	default:
		return msg.Nak()
	}
}

// dropConsumer deletes the consumer of a trigger that will not read it again, since it may keep messages in its stream.
func (t *trigger) dropConsumer(ctx context.Context, js jetstream.JetStream, stream string) {
	if cause := context.Cause(ctx); errors.Is(cause, errDeleted) || errors.Is(cause, errMoved) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chorePatience)
		defer cancel()
		_ = js.DeleteConsumer(ctx, stream, t.group()) // Another replica may have been first.
	}
}
