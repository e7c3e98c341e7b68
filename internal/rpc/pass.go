package rpc

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
)

// roomInterval is how often a stream that is under way looks for room for its next message.
const roomInterval = 20 * time.Millisecond

// pass is what one admitted call holds. A nil pass counts nothing.
type pass struct {
	admission *Admission
	holder    string
	paced     bool
	member    *fair.Member

	// A stream's handler may leave a goroutine receiving after the pass is closed, which place being nil then says.
	mu       sync.Mutex
	place    *fair.Shares
	bytes    int
	underWay bool
}

// sit takes a place among the calls or the watchers, and gives up the one before.
func (p *pass) sit(watcher bool) error {
	place, what, flag := p.admission.Calls, "calls", "--max-calls"
	if watcher {
		place, what, flag = p.admission.Watchers, "streams and calls that wait", "--max-watchers"
	}
	if !place.Take(p.holder, 1) {
		return fault.Overloaded(what, flag)
	}
	if p.place != nil {
		p.place.Give(p.holder, 1)
	}
	p.place = place
	return nil
}

// grow counts size more bytes, if there is room for the rest of the message, of which they are the beginning.
func (p *pass) grow(size, rest int) error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.place == nil || !p.admission.Bytes.Grow(p.holder, p.bytes, size, rest) {
		return NoRoomForBytes()
	}
	p.bytes += size
	return nil
}

// renew gives up the message before, and returns how many bytes of the next it has counted. That is none of a call's first.
// A stream that is under way is not cut off: it waits, holding nothing, until there is room for the whole message.
func (p *pass) renew(ctx context.Context, size int) (int, error) {
	if p == nil {
		return 0, nil
	}
	p.mu.Lock()
	underWay := p.underWay
	if p.underWay = true; p.bytes > 0 {
		p.admission.Bytes.Give(p.holder, p.bytes)
		p.bytes = 0
	}
	if p.mu.Unlock(); !underWay {
		return 0, nil
	}
	for p.grow(size, size) != nil {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(roomInterval):
		}
	}
	return size, nil
}

// hold counts a message that came from within the process, and so is whole.
func (p *pass) hold(ctx context.Context, message any) error {
	if p == nil {
		return nil
	}
	size := proto.Size(message.(proto.Message))
	counted, err := p.renew(ctx, size)
	if err != nil || counted == size {
		return err
	}
	return p.grow(size, size)
}

func (p *pass) close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.place.Give(p.holder, 1)
	p.admission.Bytes.Give(p.holder, p.bytes)
	p.member.Leave()
	p.place, p.bytes = nil, 0
}

// heldStream counts the latest message that it received from within the process.
type heldStream struct {
	grpc.ServerStream
	pass *pass
}

func (s heldStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	return s.pass.hold(s.Context(), message)
}
