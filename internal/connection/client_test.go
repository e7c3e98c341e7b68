package connection_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
)

// registry gives each workspace a connection whose host is the workspace's name.
type registry struct {
	registryv1.LookupServiceClient
	asked int
	err   error
}

func (r *registry) OpenConnection(ctx context.Context, _ *registryv1.OpenConnectionRequest, _ ...grpc.CallOption) (*registryv1.OpenConnectionResponse, error) {
	r.asked++
	return &registryv1.OpenConnectionResponse{Connection: &flowv1.Connection{Type: "http", BaseUrl: "https://" + auth.From(ctx).Workspace}}, r.err
}

func in(t *testing.T, workspace string) context.Context {
	return auth.With(t.Context(), auth.Principal{Workspace: workspace})
}

func TestEachWorkspaceGetsItsOwnConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &registry{}
		client := connection.NewClient(r)
		for _, workspace := range []string{"a", "b", "a", "b"} {
			if c, err := client.Open(in(t, workspace), "shop@3"); err != nil || c.Name != "shop" || c.BaseURL.Host != workspace {
				t.Fatalf("%s got %v, %v", workspace, c, err)
			}
		}
		if r.asked != 2 {
			t.Errorf("the registry was asked %d times", r.asked)
		}
		if _, err := client.Open(in(t, ""), "shop"); fault.Reason(err) != "CONNECTION_INVALID" {
			t.Errorf("without a host: %v", err)
		}
	})
}

func TestAbsenceIsRememberedBrieflyAndAnOutageNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &registry{err: fault.ErrUnavailable}
		client := connection.NewClient(r)
		if _, err := client.Open(in(t, "a"), "shop"); !fault.Unavailable(err) {
			t.Errorf("in an outage: %v", err)
		}
		r.err = fault.NotFound(connection.ReasonNotFound, "connection", "shop").GRPCStatus().Err()
		for range 2 {
			if _, err := client.Open(in(t, "a"), "shop"); fault.Reason(err) != connection.ReasonNotFound {
				t.Errorf("while it is missing: %v", err)
			}
			r.err = nil
		}
		<-time.After(2 * time.Second) // on synctest's clock
		if _, err := client.Open(in(t, "a"), "shop"); err != nil {
			t.Errorf("two seconds after it was made: %v", err)
		}
	})
}
