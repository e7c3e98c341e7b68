package rpc

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/test/bufconn"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

// replica answers with its name, over connections in memory.
type replica struct {
	registryv1.UnimplementedLookupServiceServer
	name   string
	socket *bufconn.Listener
	server *grpc.Server
	health *health.Server
	frozen atomic.Bool
	dials  atomic.Int32
}

func (r *replica) Authenticate(_ context.Context, req *registryv1.AuthenticateRequest) (*registryv1.Key, error) {
	if req.GetSecret() == "slow" {
		time.Sleep(3 * connectionAge)
	}
	return &registryv1.Key{Name: r.name}, nil
}

// line loses what is sent to a frozen replica, and stays open.
type line struct {
	net.Conn
	to *replica
}

func (l line) Write(data []byte) (int, error) {
	if l.to.frozen.Load() {
		return len(data), nil
	}
	return l.Conn.Write(data)
}

// fleet is the replicas a, b and c, and the name server that lists some of them.
type fleet struct {
	t        *testing.T
	replicas map[string]*replica
	listed   atomic.Value
	client   registryv1.LookupServiceClient
}

func newFleet(t *testing.T, listed string) *fleet {
	f := &fleet{t: t, replicas: map[string]*replica{}}
	f.listed.Store(listed)
	chain := &Chain{Guard: func(ctx context.Context, _ *apiv1.Access) (context.Context, error) { return ctx, nil }}
	for _, name := range []string{"a", "b", "c"} {
		r := &replica{name: name, socket: bufconn.Listen(1 << 16), health: health.NewServer()}
		r.server = NewServer(chain, []Service{{&registryv1.LookupService_ServiceDesc, r}, {&healthv1.Health_ServiceDesc, r.health}})
		go r.server.Serve(r.socket) //nolint:errcheck // It ends with the test.
		t.Cleanup(r.server.Stop)
		f.replicas[name] = r
	}
	lookup := func(context.Context, string) ([]string, error) {
		if names := strings.Fields(f.listed.Load().(string)); len(names) > 0 {
			return names, nil
		}
		return nil, errors.New("the name server is down")
	}
	conn, err := DialService("localhost:1", "flow-registry", nil,
		grpc.WithResolvers(poller{"localhost", "1", lookup}),
		grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
			r := f.replicas[strings.TrimSuffix(addr, ":1")]
			r.dials.Add(1)
			if r.frozen.Load() {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			conn, err := r.socket.DialContext(ctx)
			return line{conn, r}, err
		}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	conn.Connect()
	f.client = registryv1.NewLookupServiceClient(conn)
	return f
}

// after lets that long pass on synctest's clock, and then wants calls shared evenly by exactly these replicas.
func (f *fleet) after(wait time.Duration, want ...string) {
	f.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	const calls = 12
	served := map[string]int{}
	for range calls {
		key, err := f.client.Authenticate(f.t.Context(), &registryv1.AuthenticateRequest{})
		if err != nil {
			f.t.Fatal(err)
		}
		served[key.GetName()]++
	}
	if !slices.Equal(slices.Sorted(maps.Keys(served)), want) || slices.Max(slices.Collect(maps.Values(served))) != calls/len(want) {
		f.t.Errorf("the calls went to %v, want %v", served, want)
	}
}

func TestCallsFollowTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "")
		synctest.Wait()
		if _, err := f.client.Authenticate(t.Context(), &registryv1.AuthenticateRequest{}); err == nil || !strings.Contains(err.Error(), "name server is down") {
			t.Errorf("without an address: %v", err)
		}
		f.listed.Store("a b")
		f.after(resolvePause, "a", "b")
		f.listed.Store("c a b")
		f.after(resolveInterval, "a", "b", "c")
		f.listed.Store("")
		f.after(time.Minute, "a", "b", "c")
		f.listed.Store("c")
		f.after(resolveInterval, "c")
	})
}

func TestCallsAvoidReplicasThatCannotAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "a b c")
		f.after(0, "a", "b", "c")

		f.replicas["a"].health.Shutdown()
		f.after(0, "b", "c")
		f.replicas["a"].health.Resume()
		f.after(0, "a", "b", "c")

		f.replicas["b"].frozen.Store(true)
		f.after(2*pingInterval, "a", "c")
		f.replicas["b"].frozen.Store(false)
		f.after(pingInterval, "a", "b", "c")

		f.replicas["c"].server.Stop()
		f.after(0, "a", "b")
	})
}

func TestOldConnectionsAreReplacedWithoutLosingACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "a")
		var slow sync.WaitGroup
		slow.Go(func() {
			if _, err := f.client.Authenticate(t.Context(), &registryv1.AuthenticateRequest{Secret: "slow"}); err != nil {
				t.Error(err)
			}
		})
		f.after(connectionAge*3/2, "a")
		if dials := f.replicas["a"].dials.Load(); dials != 2 {
			t.Errorf("%d connections were made", dials)
		}
		slow.Wait()
	})
}
