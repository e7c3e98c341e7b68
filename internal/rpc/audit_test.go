package rpc_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/audit"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// auditedFiles deletes files and keeps the audit log, which goes down after a number of writes.
type auditedFiles struct {
	executorv1.UnimplementedFileServiceServer
	writesLeft int
	happened   []string
	denials    []*registryv1.AuditEvent
}

func (s *auditedFiles) DeleteFile(context.Context, *executorv1.DeleteFileRequest) (*emptypb.Empty, error) {
	s.happened = append(s.happened, "deleted")
	return &emptypb.Empty{}, nil
}

func (s *auditedFiles) RecordAudit(_ context.Context, req *registryv1.RecordAuditRequest, _ ...grpc.CallOption) (*emptypb.Empty, error) {
	if s.writesLeft--; s.writesLeft < 0 {
		return nil, status.Error(codes.Unavailable, "down")
	}
	s.happened = append(s.happened, req.GetEvents()[0].GetOutcome())
	return &emptypb.Empty{}, nil
}

func (s *auditedFiles) RecordDenials(_ context.Context, req *registryv1.RecordAuditRequest, _ ...grpc.CallOption) (*emptypb.Empty, error) {
	s.denials = append(s.denials, req.GetEvents()...)
	return &emptypb.Empty{}, nil
}

// serve returns a way in through a process that checks keys and forwards, with a recorder on either side.
func (s *auditedFiles) serve() (grpc.ClientConnInterface, *audit.Recorder) {
	recorder := audit.NewRecorder(s, slog.New(slog.DiscardHandler))
	front, back := publicChain(), internalChain()
	front.Audit, back.Audit = rpc.Audit{Recorder: recorder}, rpc.Audit{Recorder: recorder, Internal: true}
	behind := inProcess(back, []rpc.Service{{Desc: &executorv1.FileService_ServiceDesc, Impl: s}})
	return inProcess(front, []rpc.Service{must(rpc.Forward(&executorv1.FileService_ServiceDesc, rpc.AsService(behind, rpc.Gateway, clusterSecret)))}), recorder
}

func deleteFile(t *testing.T, conn grpc.ClientConnInterface, key string) error {
	_, err := executorv1.NewFileServiceClient(rpc.WithKey(conn, key)).DeleteFile(t.Context(), &executorv1.DeleteFileRequest{Id: "f"})
	return err
}

func TestNoChangeGoesUnrecorded(t *testing.T) {
	for writes, want := range map[int][]string{0: nil, 1: {"UNKNOWN", "deleted"}, 9: {"UNKNOWN", "deleted", "OK"}} {
		s := &auditedFiles{writesLeft: writes}
		conn, _ := s.serve()
		err := deleteFile(t, conn, auth.Editor)
		if !slices.Equal(s.happened, want) || (status.Code(err) == codes.Unavailable) != (writes == 0) {
			t.Errorf("with a log that takes %d writes: got %v and %v, want %v", writes, s.happened, err, want)
		}
	}
}

func TestAFloodOfDenialsMakesFewEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &auditedFiles{}
		conn, recorder := s.serve()
		for i := range 500 {
			wantFault(t, deleteFile(t, conn, fmt.Sprint("role", i%100)), codes.PermissionDenied, "ROLE_DENIED", "editor")
		}
		_ = recorder.Close()
		var total int32
		for _, event := range s.denials {
			total += event.GetCount()
		}
		if len(s.denials) != 21 || total != 500 || s.happened != nil {
			t.Errorf("got %d events for %d denials, and %v", len(s.denials), total, s.happened)
		}
	})
}

func TestACallThatLastsEndsWithItsKey(t *testing.T) {
	for name, call := range map[string]func(context.Context, executorv1.RunServiceClient) error{
		"a wait": func(ctx context.Context, runs executorv1.RunServiceClient) error {
			_, err := runs.StartRun(ctx, &executorv1.StartRunRequest{Wait: true})
			return err
		},
		"a stream": func(ctx context.Context, runs executorv1.RunServiceClient) error {
			_, err := must(runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: "r"})).Recv()
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, chain := time.Now(), publicChain()
				chain.Guard = rpc.ByKey(func(ctx context.Context, key string) (auth.Principal, error) {
					switch since := time.Since(began); {
					case since > time.Minute:
						return authenticate(ctx, "revoked")
					case since > 0:
						return auth.Principal{}, fault.ErrUnavailable
					}
					return authenticate(ctx, key)
				})
				s := &standIn{
					start: func(ctx context.Context, _ *executorv1.StartRunRequest) (*executorv1.Run, error) {
						<-ctx.Done()
						return nil, ctx.Err()
					},
					watch: func(stream executorv1.RunService_WatchRunServer) error {
						<-stream.Context().Done()
						return stream.Send(&executorv1.Event{})
					},
				}
				wantFault(t, call(t.Context(), runs(inProcess(chain, s.services()))), codes.Unauthenticated, "KEY_INVALID", "no such key")
				if lasted := time.Since(began); lasted != time.Minute+3*time.Second {
					t.Errorf("on the test's clock, the call lasted %s", lasted)
				}
			})
		})
	}
}
