package e2e

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
)

// flakyServer fails the first attempt at everything, at moments that a real server cannot be made to choose.
type flakyServer struct {
	executorv1.UnimplementedRunServiceServer
	executorv1.UnimplementedApprovalServiceServer
	executorv1.UnimplementedFileServiceServer

	mu        sync.Mutex
	attempts  map[string]int
	notBefore time.Time
}

var errFlaky = fault.New(codes.Unavailable, fault.ReasonUnavailable, "try again")

func (s *flakyServer) attempt(what string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts[what]++
	return s.attempts[what]
}

// StartRun accepts the third attempt with one request id, unless it comes before the delay has passed.
func (s *flakyServer) StartRun(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	n := s.attempt(req.GetRequestId())
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case req.GetRequestId() == "" || len(s.attempts) > 1:
		return nil, fault.New(codes.InvalidArgument, "UNSAFE", "the attempts do not share a request id")
	case n == 1:
		return nil, errFlaky
	case n == 2:
		busy := fault.New(codes.ResourceExhausted, "OVERLOADED", "wait")
		busy.RetryAfter = 1100 * time.Millisecond
		s.notBefore = time.Now().Add(busy.RetryAfter)
		return nil, busy
	case time.Now().Before(s.notBefore):
		return nil, fault.New(codes.InvalidArgument, "TOO_SOON", "the delay has not passed")
	}
	return &executorv1.Run{Id: "third"}, nil
}

func (s *flakyServer) Approve(_ context.Context, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	if s.attempt(req.GetId()) == 1 {
		return nil, errFlaky
	}
	return nil, fault.New(codes.FailedPrecondition, "ALREADY_DECIDED", "it has been decided")
}

func (s *flakyServer) GetApproval(_ context.Context, req *executorv1.GetApprovalRequest) (*executorv1.Approval, error) {
	if req.GetId() == "ours" {
		return &executorv1.Approval{State: executorv1.Approval_APPROVED, Note: "yes"}, nil
	}
	return &executorv1.Approval{State: executorv1.Approval_REJECTED, Note: "yes"}, nil
}

func (s *flakyServer) UploadFile(stream executorv1.FileService_UploadFileServer) error {
	first, size := s.attempt("upload") == 1, 0
	for {
		chunk, err := stream.Recv()
		switch {
		case first:
			return errFlaky
		case errors.Is(err, io.EOF):
			return stream.SendAndClose(&executorv1.File{Size: uint32(size)})
		case err != nil:
			return err
		}
		size += len(chunk.GetData())
	}
}

func TestSDKsRepeatCallsSafelyOverTLS(t *testing.T) {
	eachSDK(t, func(t *testing.T, client sdk) {
		authority, err := pki.OpenAuthority(t.TempDir())
		check(t, err)
		pair, err := authority.Issue("public", time.Hour, "127.0.0.1")
		check(t, err)
		secure, err := credentials.NewServerTLSFromFile(pair.Cert, pair.Key)
		check(t, err)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		server, flaky := grpc.NewServer(grpc.Creds(secure)), &flakyServer{attempts: map[string]int{}}
		executorv1.RegisterRunServiceServer(server, flaky)
		executorv1.RegisterApprovalServiceServer(server, flaky)
		executorv1.RegisterFileServiceServer(server, flaky)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)

		with := func(setting string) outcome {
			return localShell(t, "HEADRACE_SERVER="+listener.Addr().String(), "HEADRACE_API_KEY=key", setting).command(client.driver, "flaky")
		}
		with("HEADRACE_SERVER_TLS=on").expect(t, 1, "certificate")
		same(t, "lines", with("HEADRACE_SERVER_CA="+pair.CA).expect(t, 0), "third\nyes\nALREADY_DECIDED\n600000\n")
	})
}
