package rpc_test

import (
	"context"
	"errors"
	"io"
	"strconv"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

func TestAStreamDeliversEverythingBeforeItsError(t *testing.T) {
	const events = 100
	s := &standIn{watch: func(stream executorv1.RunService_WatchRunServer) error {
		for i := range events {
			step := &executorv1.Step{OutputJson: strconv.Itoa(i), Node: auth.From(stream.Context()).Workspace}
			if err := stream.Send(&executorv1.Event{Event: &executorv1.Event_Step{Step: step}}); err != nil {
				return err
			}
		}
		return fault.Refused("ENDED", "no more")
	}}
	everyWay(t, s, func(t *testing.T, conn grpc.ClientConnInterface) {
		stream := must(runs(conn).WatchRun(t.Context(), &executorv1.WatchRunRequest{Id: "r"}))
		for i := range events {
			if step := must(stream.Recv()).GetStep(); step.GetOutput().GetNumberValue() != float64(i) || step.GetNode() != "w" {
				t.Fatalf("event %d is %v", i, step)
			}
		}
		_, err := stream.Recv()
		wantFault(t, err, codes.FailedPrecondition, "ENDED", "no more")
	})
}

func TestCancellingFreesAHandlerWhoseReaderIsStuck(t *testing.T) {
	ended := make(chan struct{})
	s := &standIn{watch: func(stream executorv1.RunService_WatchRunServer) (err error) {
		defer func() { ended <- struct{}{} }()
		for err == nil {
			err = stream.Send(&executorv1.Event{Id: "again"})
		}
		return err
	}}
	everyWay(t, s, func(t *testing.T, conn grpc.ClientConnInterface) {
		ctx, cancel := context.WithCancel(t.Context())
		stream := must(runs(conn).WatchRun(ctx, &executorv1.WatchRunRequest{Id: "r"}))
		_, err := stream.Recv()
		cancel()
		<-ended
		for err == nil {
			_, err = stream.Recv()
		}
		if status.Code(err) != codes.Canceled {
			t.Errorf("the stream ended with %v", err)
		}
	})
}

func TestEachMessageOfAnUploadIsChecked(t *testing.T) {
	s := &standIn{upload: func(stream executorv1.FileService_UploadFileServer) error {
		for file := (&executorv1.File{}); ; {
			req, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return stream.SendAndClose(file)
			} else if err != nil {
				return err
			}
			file.Size += uint32(len(req.GetData()))
		}
	}}
	everyWay(t, s, func(t *testing.T, conn grpc.ClientConnInterface) {
		upload := func(sizes ...int) (*executorv1.File, error) {
			stream := must(executorv1.NewFileServiceClient(rpc.WithKey(conn, "editor")).UploadFile(t.Context()))
			for _, size := range sizes {
				if err := stream.Send(&executorv1.UploadFileRequest{Data: make([]byte, size)}); err != nil && !errors.Is(err, io.EOF) {
					t.Fatal(err)
				}
			}
			return stream.CloseAndRecv()
		}
		if file, err := upload(3000, 3000, 3000); file.GetSize() != 9000 {
			t.Errorf("got %v, %v", file, err)
		}
		_, err := upload(1, requestBytes, 1, 1, 1)
		wantFault(t, err, codes.InvalidArgument, "REQUEST_TOO_LARGE", "--max-request-bytes")
	})
}
