package rpc_test

import (
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	_ "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	_ "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	_ "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	_ "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const registry = "flow-registry"

// issue makes a pair for services from the CA in dir, and follows its files.
func issue(dir string, services ...string) *pki.Source {
	var names []string
	for _, service := range services {
		names = append(names, pki.DNSName(service))
	}
	files := must(must(pki.OpenAuthority(dir)).Issue(strings.Join(services, "+"), time.Hour, names...))
	return must(pki.Watch(files, pki.Unexpired, slog.New(slog.DiscardHandler)))
}

func serveMutually(t *testing.T, certs *pki.Source) string {
	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	server := rpc.NewServer(internalChain(), (&standIn{}).services(), grpc.Creds(credentials.NewTLS(certs.Internal())))
	healthv1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(socket) }()
	t.Cleanup(server.Stop)
	return socket.Addr().String()
}

// lookupAs also sends the right cluster secret, which must count for nothing.
func lookupAs(t *testing.T, conn *grpc.ClientConn, service string) registryv1.LookupServiceClient {
	t.Cleanup(func() { _ = conn.Close() })
	return registryv1.NewLookupServiceClient(rpc.AsService(conn, service, clusterSecret))
}

func TestACertificateActsOnlyAsItsServices(t *testing.T) {
	dir := t.TempDir()
	addr := serveMutually(t, issue(dir, registry))
	ctx := auth.With(t.Context(), auth.Principal{Workspace: "team", Role: auth.Admin, Key: "oidc:ann"})
	as := func(service string, certs *pki.Source) registryv1.LookupServiceClient {
		return lookupAs(t, must(rpc.DialService(addr, registry, certs)), service)
	}
	both, sandbox := issue(dir, "executor", "retrieval"), issue(dir, rpc.Sandbox)
	for _, service := range []string{"executor", "retrieval"} {
		if key, err := as(service, both).Authenticate(ctx, &registryv1.AuthenticateRequest{}); key.GetWorkspace() != "team" || key.GetName() != "oidc:ann" {
			t.Errorf("%s: got %v, %v", service, key, err)
		}
	}
	for _, certs := range []*pki.Source{sandbox, issue(dir, "*"), issue(dir, "x.executor")} {
		for _, service := range []string{"executor", rpc.Gateway, ""} {
			_, err := as(service, certs).OpenConnection(ctx, &registryv1.OpenConnectionRequest{})
			wantFault(t, err, codes.PermissionDenied, "SERVICE_DENIED", "certificate does not name")
		}
	}
	_, err := as(rpc.Sandbox, sandbox).OpenConnection(ctx, &registryv1.OpenConnectionRequest{})
	wantFault(t, err, codes.PermissionDenied, "SERVICE_DENIED", "may not call this method")
	if key, err := as(rpc.Sandbox, sandbox).Authenticate(ctx, &registryv1.AuthenticateRequest{}); err != nil || key.GetWorkspace()+key.GetRole() != "" {
		t.Errorf("the sandbox's principal arrived as %v, %v", key, err)
	}
}

func TestStrangersGetNoConnection(t *testing.T) {
	dir := t.TempDir()
	addr, executor := serveMutually(t, issue(dir, registry)), issue(dir, "executor")
	presenting := func(pairs ...tls.Certificate) *grpc.ClientConn {
		config := executor.Calling(registry)
		config.Certificates = nil
		if len(pairs) > 0 {
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pairs[0], nil }
		}
		return must(rpc.Dial(addr, grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithAuthority(config.ServerName)))
	}
	if _, err := lookupAs(t, presenting(executor.Current().Pair), "executor").Authenticate(t.Context(), &registryv1.AuthenticateRequest{}); err != nil {
		t.Fatal(err)
	}
	old := must(must(pki.OpenAuthority(dir)).Issue("old", -time.Minute, pki.DNSName("executor")))
	for name, conn := range map[string]*grpc.ClientConn{
		"no TLS":                    must(rpc.Dial(addr)),
		"no certificate":            presenting(),
		"an expired certificate":    presenting(must(tls.LoadX509KeyPair(old.Cert, old.Key))),
		"a caller of another CA":    presenting(issue(t.TempDir(), "executor").Current().Pair),
		"a callee of another CA":    must(rpc.DialService(serveMutually(t, issue(t.TempDir(), registry)), registry, executor)),
		"a sandbox as the callee":   must(rpc.DialService(serveMutually(t, issue(dir, rpc.Sandbox)), registry, executor)),
		"a callee with a wild name": must(rpc.DialService(serveMutually(t, issue(dir, "*")), registry, executor)),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := lookupAs(t, conn, "executor").Authenticate(t.Context(), &registryv1.AuthenticateRequest{})
			wantFault(t, err, codes.Unavailable, "", "")
		})
	}
}

func TestRenewedFilesNeedNoRestart(t *testing.T) {
	dir := t.TempDir()
	addr, running := serveMutually(t, issue(dir, registry)), issue(dir, "executor")
	if err := os.Rename(dir, dir+"-old"); err != nil {
		t.Fatal(err)
	}
	issue(dir, registry)
	// The running caller has followed the new CA, as has the server. Who stays with the old one is out.
	for certs, want := range map[*pki.Source]bool{running: true, issue(dir, "executor"): true, issue(dir+"-old", "executor"): false} {
		_, err := lookupAs(t, must(rpc.DialService(addr, registry, certs)), "executor").Authenticate(t.Context(), &registryv1.AuthenticateRequest{})
		if (err == nil) != want {
			t.Errorf("want success %t, got %v", want, err)
		}
	}
}

// A method that joins this list must give away no secret, and cannot rely on the caller's principal.
func TestWhatASandboxMayCallElsewhere(t *testing.T) {
	var got []string
	protoregistry.GlobalFiles.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			methods := file.Services().Get(i).Methods()
			for j := range methods.Len() {
				access := proto.GetExtension(methods.Get(j).Options(), apiv1.E_Access).(*apiv1.Access)
				if file.Package() != "headrace.sandbox.v1" && slices.Contains(access.GetServices(), rpc.Sandbox) {
					got = append(got, string(methods.Get(j).Name()))
				}
			}
		}
		return true
	})
	if slices.Sort(got); !slices.Equal(got, []string{"Authenticate", "GetWorkspace", "RecordDenials"}) {
		t.Errorf("got %v", got)
	}
}
