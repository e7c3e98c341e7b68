package rpc_test

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/test/bufconn"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const megabyte = 1 << 20

// door is a server in memory with room for 9 MiB of requests. A key is the name of its workspace.
type door struct {
	*testing.T
	*rpc.Admission
	listener *bufconn.Listener
	conn     *grpc.ClientConn
}

// serveDoor forwards to a service that refuses the key "wrong", and otherwise echoes its input.
func serveDoor(t *testing.T, knowsKeys bool) door {
	d := door{T: t, listener: bufconn.Listen(megabyte)}
	d.Admission = &rpc.Admission{Calls: fair.NewShares(18), Watchers: fair.NewShares(9), Bytes: fair.NewShares(9 * megabyte)}
	byName := func(ctx context.Context, key string) (auth.Principal, error) {
		if key == "wrong" {
			return authenticate(ctx, "revoked")
		}
		return auth.Principal{Workspace: key, Role: auth.Admin}, nil
	}
	s := &standIn{
		start: func(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
			return &executorv1.Run{Id: req.GetInputJson()}, nil
		},
		upload: func(stream executorv1.FileService_UploadFileServer) error {
			for file := (&executorv1.File{}); ; {
				piece, err := stream.Recv()
				if errors.Is(err, io.EOF) {
					return stream.SendAndClose(file)
				} else if err != nil {
					return err
				}
				file.Size += uint32(len(piece.GetData()))
			}
		},
	}
	front, back := publicChain(), internalChain()
	front.MaxRequestBytes, front.Values, front.Admission = 8*megabyte, false, d.Admission
	front.Guard, back.Guard = rpc.ByKey(byName), rpc.ByService(clusterSecret, byName)
	if !knowsKeys {
		front.Guard = rpc.ByKey(func(context.Context, string) (auth.Principal, error) { return auth.Principal{Role: auth.Admin}, nil })
	}
	services := []rpc.Service{{Desc: &healthv1.Health_ServiceDesc, Impl: health.NewServer()}}
	for _, service := range s.services() {
		services = append(services, must(rpc.Forward(service.Desc, rpc.AsService(inProcess(back, s.services()), rpc.Gateway, clusterSecret))))
	}
	server := rpc.NewServer(front, services)
	go func() { _ = server.Serve(d.listener) }()
	d.conn = must(rpc.Dial("passthrough:///door", grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return d.listener.DialContext(ctx) })))
	t.Cleanup(func() {
		_ = d.conn.Close()
		server.Stop()
		synctest.Wait()
		if held := d.Calls.Used() + d.Watchers.Used() + d.Bytes.Used(); held != 0 {
			t.Errorf("%d units were never given back", held)
		}
	})
	return d
}

func (d door) start(key string, size int, options ...grpc.CallOption) error {
	input := strings.Repeat("x", size)
	run, err := executorv1.NewRunServiceClient(rpc.WithKey(d.conn, key)).StartRun(d.Context(), &executorv1.StartRunRequest{InputJson: input}, options...)
	if err == nil && run.GetId() != input {
		d.Errorf("%d bytes arrived as %d", size, len(run.GetId()))
	}
	return err
}

func (d door) accepts(key string, size int, options ...grpc.CallOption) {
	d.Helper()
	if err := d.start(key, size, options...); err != nil {
		d.Errorf("%d bytes from %s: %v", size, key, err)
	}
}

// stall announces a request, sends a part and then nothing. It returns the status's message if that has come, and a way to hang up.
func (d door) stall(key, method string, announced, sent int) (answer func() string, hangUp func()) {
	transport := &http.Transport{Protocols: &http.Protocols{}, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return d.listener.DialContext(ctx) }}
	transport.Protocols.SetUnencryptedHTTP2(true)
	body, writer := io.Pipe()
	req := must(http.NewRequestWithContext(d.Context(), http.MethodPost, "http://door"+method, body))
	req.Header = http.Header{"Content-Type": {"application/grpc"}, "Authorization": {"Bearer " + key}}
	go func() {
		_, _ = writer.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(announced)), make([]byte, sent)...))
	}()
	answered := make(chan string, 1)
	go func() {
		if reply, err := transport.RoundTrip(req); err == nil {
			answered <- reply.Header.Get("Grpc-Message")
			_ = reply.Body.Close()
		}
	}()
	hangUp = func() {
		_ = writer.Close()
		synctest.Wait()
		transport.CloseIdleConnections()
	}
	d.Cleanup(hangUp)
	synctest.Wait()
	return func() string {
		if synctest.Wait(); len(answered) == 0 {
			return ""
		}
		return <-answered
	}, hangUp
}

func (d door) answers(answer func() string, words string) {
	d.Helper()
	if got := answer(); !strings.Contains(got, words) || words == "" && got != "" {
		d.Errorf("got the answer %q, want %q", got, words)
	}
}

const startRun = executorv1.RunService_StartRun_FullMethodName

func TestACallIsRefusedBeforeItsRequestArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := serveDoor(t, true)
		refused := func(key, method string, announced int, words string) {
			t.Helper()
			answer, _ := d.stall(key, method, announced, 0)
			d.answers(answer, words)
		}
		refused("", startRun, megabyte, "needs an API key")
		refused("wrong", startRun, megabyte, "no such key")
		refused("a", startRun, 8*megabyte+1, "--max-request-bytes")
		refused("", healthv1.Health_Check_FullMethodName, megabyte, "larger than")
		refused("", healthv1.Health_Watch_FullMethodName, megabyte, "larger than")
		d.stall("a", startRun, 6*megabyte, 6*megabyte-1)
		refused("a", startRun, 3*megabyte, "--max-bytes-in-flight")
		refused("a", executorv1.FileService_UploadFile_FullMethodName, 3*megabyte, "--max-bytes-in-flight")
		d.accepts("b", 2*megabyte)
	})
}

func TestSlowSendersHoldLittleAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := serveDoor(t, true)
		var answers []func() string
		for range 16 {
			answer, _ := d.stall("slow", startRun, 7*megabyte, 10)
			answers = append(answers, answer)
		}
		if held := d.Bytes.Used(); held != 16*16<<10 {
			t.Errorf("16 announcements hold %d bytes", held)
		}
		wantFault(t, d.start("slow", 1), codes.ResourceExhausted, "OVERLOADED", "--max-calls")
		d.accepts("other", 7*megabyte)
		d.answers(answers[0], "")
		time.Sleep(30 * time.Second) // On the test's clock.
		for _, answer := range answers {
			d.answers(answer, "did not arrive within 30s")
		}
		d.accepts("slow", 1)
	})
}

func TestUnprovenKeysHaveOneShareAtAGateway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := serveDoor(t, false)
		d.accepts("known", 1)
		wantFault(t, d.start("wrong", 1), codes.Unauthenticated, "KEY_INVALID", "")
		for i := range 16 {
			d.stall(strings.Repeat("k", i+1), startRun, megabyte, 0)
		}
		wantFault(t, d.start("wrong", 1), codes.ResourceExhausted, "OVERLOADED", "--max-calls")
		d.accepts("known", megabyte)
	})
}

func TestRequestsArriveWholeOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, packed := serveDoor(t, true), grpc.UseCompressor(gzip.Name)
		for _, size := range []int{0, 1, 16<<10 - 4, 16 << 10, 300_000, 8*megabyte - 5} {
			d.accepts("a", size)
			d.accepts("a", size, packed)
		}
		wantFault(t, d.start("a", 9*megabyte, packed), codes.InvalidArgument, "REQUEST_TOO_LARGE", "--max-request-bytes")
		answer, hangUp := d.stall("a", executorv1.FileService_UploadFile_FullMethodName, 100, 0)
		hangUp()
		d.answers(answer, "ended before its request")
		d.stall("a", startRun, 6*megabyte, 6*megabyte-1)
		wantFault(t, d.start("a", 4*megabyte, packed), codes.ResourceExhausted, "OVERLOADED", "--max-bytes-in-flight")
	})
}

func TestAStreamUnderWayWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := serveDoor(t, true)
		stream := must(executorv1.NewFileServiceClient(rpc.WithKey(d.conn, "a")).UploadFile(t.Context()))
		_ = stream.Send(&executorv1.UploadFileRequest{Name: "f"})
		time.Sleep(40 * time.Second) // On the test's clock. Silence between messages is no fault.
		_, hangUp := d.stall("a", startRun, 6*megabyte, 6*megabyte-1)
		_ = stream.Send(&executorv1.UploadFileRequest{Data: make([]byte, 4*megabyte)})
		if synctest.Wait(); d.Bytes.Used() != 6*megabyte {
			t.Errorf("%d bytes are held", d.Bytes.Used())
		}
		hangUp()
		if file, err := stream.CloseAndRecv(); file.GetSize() != 4*megabyte {
			t.Errorf("got %v, %v", file, err)
		}
	})
}

func TestAConnectionHoldsBackCallsBeyondItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := serveDoor(t, true)
		var opened atomic.Int32
		for range 200 {
			go func() {
				if _, err := healthv1.NewHealthClient(d.conn).Watch(t.Context(), &healthv1.HealthCheckRequest{}); err == nil {
					opened.Add(1)
				}
			}()
		}
		if synctest.Wait(); opened.Load() != 18+9+100 {
			t.Errorf("%d streams were opened", opened.Load())
		}
	})
}
