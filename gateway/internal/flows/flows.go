// Package flows calls published flows for the faces that answer one request with one run's result.
// Every call carries the caller's key, so the services decide what is allowed.
package flows

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	// SessionHeader names the session of a request's run.
	SessionHeader = "Headrace-Session-Id"
	// KeyHeader makes a request safe to repeat.
	KeyHeader = "Idempotency-Key"

	// errandTimeout bounds the calls that go on after the caller has left.
	errandTimeout = 30 * time.Second
	listPage      = 1000
)

// Client is the services that a call of a flow needs.
type Client struct {
	Flows registryv1.FlowServiceClient
	Runs  executorv1.RunServiceClient
	Files executorv1.FileServiceClient
}

// Call is a request for one run.
type Call struct {
	// Flow is a name, with or without a revision or an alias.
	Flow    string
	Input   value.Value
	Files   []*modelv1.Attachment
	Session string
	// Key, if set, makes equal calls share one run.
	Key string
}

// Signature says how a flow is called.
func (c *Client) Signature(ctx context.Context, ref string) (*registryv1.Signature, error) {
	return c.Flows.GetSignature(ctx, &registryv1.GetSignatureRequest{Name: ref})
}

// Runnable lists the flows that the key may run, which for some roles is none.
func (c *Client) Runnable(ctx context.Context) (all []*registryv1.Signature, _ error) {
	for req := (&registryv1.ListSignaturesRequest{PageSize: listPage}); ; {
		page, err := c.Flows.ListSignatures(ctx, req)
		if wire.Reason(status.Convert(err)) == "ROLE_DENIED" {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, page.GetSignatures()...)
		if req.PageToken = page.GetNextPageToken(); req.GetPageToken() == "" {
			return all, nil
		}
	}
}

// Schema returns a flow's input schema, or nil. One that is just true or false says nothing of a shape.
func Schema(s *registryv1.Signature) *value.Object {
	parsed, _ := value.Parse([]byte(s.GetInputSchema()))
	schema, _ := parsed.(*value.Object)
	return schema
}

// Start returns the call's run once that is accepted, even if ctx has ended meanwhile: only its id can cancel it.
func (c *Client) Start(ctx context.Context, call Call) (*executorv1.Run, error) {
	req := &executorv1.StartRunRequest{Flow: call.Flow, InputJson: string(value.JSON(call.Input)), SessionId: call.Session}
	if len(call.Files) > 0 { // Files are not stored for a run that would be refused.
		req.ValidateOnly = true
		if _, err := c.Runs.StartRun(ctx, req); err != nil {
			return nil, err
		}
	}
	for _, file := range call.Files {
		id, err := c.upload(ctx, file)
		if err != nil {
			return nil, err
		}
		req.Files = append(req.Files, id)
	}
	req.ValidateOnly, req.RequestId = false, call.requestID(req.GetInputJson())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), errandTimeout)
	defer cancel()
	return c.Runs.StartRun(ctx, req)
}

// requestID covers all that was asked, so that a key which is used again never gets the answer to another question.
func (call Call) requestID(input string) string {
	if call.Key == "" {
		return ""
	}
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q%q%q%q", call.Key, call.Flow, call.Session, input) // A hash takes every write.
	for _, file := range call.Files {
		_, _ = fmt.Fprintf(digest, "%q%q%x", file.GetName(), file.GetMediaType(), sha256.Sum256(file.GetData()))
	}
	return "call-" + hex.EncodeToString(digest.Sum(nil))
}

func (c *Client) upload(ctx context.Context, file *modelv1.Attachment) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Files.UploadFile(ctx)
	if err != nil {
		return "", err
	}
	next := &executorv1.UploadFileRequest{Name: file.GetName(), MediaType: file.GetMediaType()}
	for piece := range slices.Chunk(file.GetData(), wire.PieceBytes) {
		next.Data = piece
		if err := stream.Send(next); errors.Is(err, io.EOF) {
			break // The service has answered early.
		} else if err != nil {
			return "", err
		}
		next = &executorv1.UploadFileRequest{}
	}
	stored, err := stream.CloseAndRecv()
	return stored.GetId(), err
}

// Abandon cancels the run of a caller who has left. If that fails, the run just goes on to its end.
func (c *Client) Abandon(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), errandTimeout)
	defer cancel()
	_, _ = c.Runs.CancelRun(ctx, &executorv1.CancelRunRequest{Id: id})
}
