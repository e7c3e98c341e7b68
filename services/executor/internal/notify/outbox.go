package notify

import (
	"sync"

	"github.com/nats-io/nats.go"
)

// outboxBytes bounds what waits to be sent. More is dropped.
const outboxBytes = 8 << 20

// outbox sends messages in order, and never keeps its caller waiting. The NATS client itself does, for
// seconds at a time, while it writes or connects to a server that is frozen, and commits would wait with it.
type outbox struct {
	conn *nats.Conn

	mu      sync.Mutex
	queue   []*nats.Msg
	bytes   int
	sending bool
}

func (o *outbox) add(message *nats.Msg) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes > outboxBytes {
		return
	}
	o.queue, o.bytes = append(o.queue, message), o.bytes+message.Size()
	if !o.sending {
		o.sending = true
		go o.send()
	}
}

func (o *outbox) send() {
	for {
		o.mu.Lock()
		batch := o.queue
		o.queue, o.bytes, o.sending = nil, 0, len(batch) > 0
		if o.mu.Unlock(); len(batch) == 0 {
			return
		}
		for _, message := range batch {
			_ = o.conn.PublishMsg(message) // Any message may be lost.
		}
	}
}
