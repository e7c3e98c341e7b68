package rpc

import (
	"context"
	"io"
	"reflect"
	"sync"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// pipe carries the messages of one local stream.
type pipe struct {
	requests  chan proto.Message
	replies   chan proto.Message // closed when the handler has returned
	finished  chan struct{}
	err       error // the handler's, set before either channel closes
	closeSend sync.Once
}

func newPipe() *pipe {
	return &pipe{requests: make(chan proto.Message, 1), replies: make(chan proto.Message, 16), finished: make(chan struct{})}
}

func (p *pipe) finish(err error) {
	p.err = err
	close(p.replies)
	close(p.finished)
}

func put(ctx context.Context, into chan<- proto.Message, message any, closed <-chan struct{}) error {
	select {
	case into <- proto.Clone(message.(proto.Message)):
		return nil
	case <-closed:
		return io.EOF
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

func take(ctx context.Context, from <-chan proto.Message, into any) error {
	select {
	case message, ok := <-from:
		if !ok {
			return io.EOF
		}
		// put made this copy and nothing else holds it, so its fields can move.
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(message).Elem())
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

type clientEnd struct {
	*pipe
	ctx context.Context
	// refused is nil if there is one request only. As on the wire, sending that succeeds even if the call has ended.
	refused <-chan struct{}
}

func (c *clientEnd) Context() context.Context     { return c.ctx }
func (c *clientEnd) Header() (metadata.MD, error) { return nil, nil }
func (c *clientEnd) Trailer() metadata.MD         { return nil }
func (c *clientEnd) SendMsg(message any) error    { return put(c.ctx, c.requests, message, c.refused) }

func (c *clientEnd) CloseSend() error {
	c.closeSend.Do(func() { close(c.requests) })
	return nil
}

func (c *clientEnd) RecvMsg(message any) error {
	err := take(c.ctx, c.replies, message)
	if err == io.EOF && c.err != nil { //nolint:errorlint // take returns io.EOF itself.
		return c.err
	}
	return err
}

type serverEnd struct {
	*pipe
	ctx context.Context
}

func (s *serverEnd) Context() context.Context     { return s.ctx }
func (s *serverEnd) SetHeader(metadata.MD) error  { return nil }
func (s *serverEnd) SendHeader(metadata.MD) error { return nil }
func (s *serverEnd) SetTrailer(metadata.MD)       {}
func (s *serverEnd) SendMsg(message any) error    { return put(s.ctx, s.replies, message, nil) }
func (s *serverEnd) RecvMsg(message any) error    { return take(s.ctx, s.requests, message) }
