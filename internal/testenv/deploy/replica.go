package deploy

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const pollInterval = 20 * time.Millisecond

// Replica is an executor, and the way to it.
type Replica struct {
	// Executor drives runs.
	Executor *Process
	// Gateway serves the whole API, and sends calls about runs to Executor alone.
	// Unless the deployment is split, the two are one process.
	Gateway *Process

	adminKey string
	conn     *grpc.ClientConn
}

// Client is the public API, as one key sees it through one replica. Its calls wait while the gateway is down.
type Client struct {
	Runs        executorv1.RunServiceClient
	Approvals   executorv1.ApprovalServiceClient
	Files       executorv1.FileServiceClient
	Definitions registryv1.DefinitionServiceClient
	Flows       registryv1.FlowServiceClient
	Keys        registryv1.KeyServiceClient
	Workspaces  registryv1.WorkspaceServiceClient
	Encryption  registryv1.EncryptionServiceClient
	Audit       registryv1.AuditServiceClient
	Retrieval   retrievalv1.RetrievalServiceClient
}

// Client returns stubs whose calls carry key, or no key if it is empty.
func (r *Replica) Client(key string) Client {
	conn := r.Conn()
	if key != "" {
		conn = rpc.WithKey(conn, key)
	}
	return Client{
		Runs:        executorv1.NewRunServiceClient(conn),
		Approvals:   executorv1.NewApprovalServiceClient(conn),
		Files:       executorv1.NewFileServiceClient(conn),
		Definitions: registryv1.NewDefinitionServiceClient(conn),
		Flows:       registryv1.NewFlowServiceClient(conn),
		Keys:        registryv1.NewKeyServiceClient(conn),
		Workspaces:  registryv1.NewWorkspaceServiceClient(conn),
		Encryption:  registryv1.NewEncryptionServiceClient(conn),
		Audit:       registryv1.NewAuditServiceClient(conn),
		Retrieval:   retrievalv1.NewRetrievalServiceClient(conn),
	}
}

// Conn returns the connection to the gateway, which adds no key.
func (r *Replica) Conn() grpc.ClientConnInterface { return r.conn }

// Revive starts whichever of the replica's processes has ended, and returns when calls reach the executor.
func (r *Replica) Revive(ctx context.Context) error {
	for _, p := range []*Process{r.Executor, r.Gateway} {
		if err := p.Start(ctx); err != nil {
			return err
		}
	}
	return r.awaitCalls(ctx)
}

// awaitCalls outlasts the pause that the gateway makes between its attempts to connect.
func (r *Replica) awaitCalls(ctx context.Context) error {
	runs := r.Client(r.adminKey).Runs
	for {
		_, err := runs.ListRuns(ctx, &executorv1.ListRunsRequest{PageSize: 1})
		if status.Code(err) != codes.Unavailable {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; the last call to %s said: %w", ctx.Err(), r.Executor.Name, err)
		case <-time.After(pollInterval):
		}
	}
}

func dial(addr string) (*grpc.ClientConn, error) {
	retry := backoff.Config{BaseDelay: pollInterval, MaxDelay: pollInterval, Multiplier: 1}
	return grpc.NewClient("passthrough:///"+addr,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 10 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(rpc.LargestMessage)),
	)
}
