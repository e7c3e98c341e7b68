package rpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// A message is read in pieces, each counted before it is asked for. They grow with
	// what the sender has delivered, so a length that is only announced takes little.
	firstPiece, largestPiece = 16 << 10, 1 << 20
	// pieceTimeout is how long a sender may take over one piece.
	pieceTimeout = 30 * time.Second
	// smallMessage bounds what is read from a caller who has not been let in.
	smallMessage = 16 << 10
)

// socket is gRPC's own end of a call. RecvMsg takes a message whole and tells its length only
// afterwards; these methods, which gRPC exports but does not promise to keep, give the length first.
type socket interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
	WriteStatus(*status.Status) error
}

// arrival reads the requests of one call from the network, and counts their bytes as they come.
type arrival struct {
	ctx    context.Context
	socket socket
	pass   *pass
	limit  int
	// single is set for a method that takes exactly one request.
	single bool
	// patient gives a sender all the time that it takes.
	patient bool

	header [5]byte
	timer  *time.Timer
	// err stays, since the rest of a message that was refused is still to come.
	err error
}

func newArrival(ctx context.Context, p *pass, limit int, single bool) *arrival {
	return &arrival{ctx: ctx, socket: grpc.ServerTransportStreamFromContext(ctx).(socket), pass: p, limit: limit, single: single}
}

func malformed(format string, args ...any) error {
	return fault.Invalid("INVALID_REQUEST", format, args...)
}

// receive is RecvMsg.
func (a *arrival) receive(message any) error {
	if a.err == nil {
		a.err = a.next(message)
		if a.timer != nil {
			a.timer.Stop()
		}
	}
	return a.err
}

func (a *arrival) next(message any) error {
	// A stream may be silent between its messages.
	if a.single {
		a.expect()
	}
	if err := a.socket.ReadMessageHeader(a.header[:]); errors.Is(err, io.EOF) && !a.single {
		return io.EOF
	} else if err != nil {
		return cutShort(err)
	}
	compressed, length := a.header[0] != 0, int(binary.BigEndian.Uint32(a.header[1:]))
	if length > a.limit {
		return TooLarge(a.limit)
	}
	data, err := a.read(length)
	defer func() { data.Free() }()
	if err == nil && compressed {
		var plain []byte
		plain, err = a.inflate(data)
		data.Free()
		data = mem.BufferSlice{mem.SliceBuffer(plain)}
	}
	if err != nil {
		return err
	}
	if err := encoding.GetCodecV2(protocodec.Name).Unmarshal(data, message); err != nil {
		return malformed("the request cannot be decoded: %v", err)
	}
	if !a.single {
		return nil
	}
	if err = a.socket.ReadMessageHeader(a.header[:]); err == nil {
		return malformed("this method takes one request, and got more")
	} else if !errors.Is(err, io.EOF) {
		return cutShort(err)
	}
	return nil
}

func (a *arrival) read(length int) (data mem.BufferSlice, _ error) {
	counted, err := a.pass.renew(a.ctx, length)
	for got := 0; got < length && err == nil; {
		size := min(length-got, max(firstPiece, 3*got, counted), largestPiece)
		if counted == 0 {
			if err := a.pass.grow(size, length-got); err != nil {
				return data, err
			}
		}
		if got > 0 || !a.single {
			a.expect()
		}
		piece, err := a.socket.Read(size)
		if err != nil {
			return data, cutShort(err)
		}
		if got += size; data == nil {
			data = piece
		} else {
			data = append(data, piece...)
		}
	}
	return data, err
}

// inflate counts what a compressed message grows to, beside what it took on the wire.
func (a *arrival) inflate(data mem.BufferSlice) ([]byte, error) {
	compressor := encoding.GetCompressor(a.socket.RecvCompress())
	if compressor == nil {
		return nil, malformed("the request is compressed, but its grpc-encoding does not say how")
	}
	packed := data.Reader()
	defer packed.Close()
	var plain bytes.Buffer
	from, err := compressor.Decompress(packed)
	for err == nil {
		size := min(max(firstPiece, plain.Len()), largestPiece)
		if err := a.pass.grow(size, size); err != nil {
			return nil, err
		}
		if _, err = io.CopyN(&plain, from, int64(size)); plain.Len() > a.limit {
			return nil, TooLarge(a.limit)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, malformed("the request cannot be decompressed: %v", err)
	}
	return plain.Bytes(), nil
}

// expect ends the call, and with it the read that follows, unless that is done in time.
func (a *arrival) expect() {
	switch {
	case a.patient:
	case a.timer != nil:
		a.timer.Reset(pieceTimeout)
	default:
		a.timer = time.AfterFunc(pieceTimeout, func() {
			late := fault.New(codes.DeadlineExceeded, "REQUEST_TOO_SLOW", "the next part of the request did not arrive within %s", pieceTimeout)
			_ = a.socket.WriteStatus(late.GRPCStatus()) // It fails only if the call has ended.
		})
	}
}

// cutShort keeps the end of a stream within a message from passing for a proper end.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed("the call ended before its request did")
	}
	return err
}

// arrivingStream receives through an arrival.
type arrivingStream struct {
	grpc.ServerStream
	arrival *arrival
}

func (s arrivingStream) RecvMsg(message any) error { return s.arrival.receive(message) }
