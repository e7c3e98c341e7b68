package rpc

import (
	"context"
	"crypto/subtle"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
)

// Gateway is the one service that has no identity to lend: it passes on its caller's key.
const Gateway = "gateway"

// Sandbox is the service that is trusted least.
const Sandbox = "code-sandbox"

const (
	authorizationHeader = "authorization"
	serviceHeader       = "headrace-service"
	secretHeader        = "headrace-cluster-secret"
	principalHeader     = "headrace-principal"
)

// Authenticator returns the principal of an API key, or an UNAUTHENTICATED fault.
type Authenticator func(ctx context.Context, secret string) (auth.Principal, error)

// Guard admits a call to a method with this access, and returns the context that it runs in.
type Guard func(ctx context.Context, access *apiv1.Access) (context.Context, error)

// ByKey guards a public listener. Identity comes from the bearer key alone.
func ByKey(authenticate Authenticator) Guard {
	return func(ctx context.Context, access *apiv1.Access) (context.Context, error) {
		secret := Bearer(ctx)
		if secret == "" {
			return nil, fault.New(codes.Unauthenticated, "KEY_MISSING", `this call needs an API key, sent as "Authorization: Bearer KEY"`)
		}
		caller, err := authenticate(ctx, secret)
		if err != nil {
			return nil, err
		}
		if err := permit(caller, access); err != nil {
			return nil, denial{err, caller}
		}
		return auth.With(ctx, caller), nil
	}
}

// Bearer returns the key or token of the call that ctx serves, or "" if it has none.
func Bearer(ctx context.Context) string {
	scheme, secret, _ := strings.Cut(header(ctx, authorizationHeader), " ")
	if !strings.EqualFold(scheme, "Bearer") || !utf8.ValidString(secret) {
		return ""
	}
	return strings.TrimSpace(secret)
}

func permit(caller auth.Principal, access *apiv1.Access) error {
	switch roles := access.GetRoles(); {
	case len(roles) == 0:
		return fault.New(codes.PermissionDenied, "ROLE_DENIED", "no API key may call this method")
	case caller.Role != auth.Admin && !slices.Contains(roles, caller.Role):
		return fault.New(codes.PermissionDenied, "ROLE_DENIED", "this call needs the role %s; the key %q has the role %s",
			strings.Join(roles, " or "), caller.Key, caller.Role)
	// A gateway alone in its process knows no workspace, and leaves this check to the service.
	case access.GetOperator() && caller.Workspace != auth.DefaultWorkspace && caller.Workspace != "":
		return fault.New(codes.PermissionDenied, "ROLE_DENIED", "only an admin of the workspace %q may make this call", auth.DefaultWorkspace)
	}
	return nil
}

// ByService guards the calls between services. The caller proves which service it is,
// must be one of the method's services, and names the principal that it acts for.
func ByService(clusterSecret string, authenticate Authenticator) Guard {
	byKey := ByKey(authenticate)
	return func(ctx context.Context, access *apiv1.Access) (context.Context, error) {
		service, err := callingService(ctx, clusterSecret)
		if err != nil {
			return nil, err
		}
		if slices.Contains(access.GetServices(), service) {
			var p auth.Principal
			if parts := strings.SplitN(header(ctx, principalHeader), " ", 3); len(parts) == 3 && mayActFor(ctx, service) {
				p = auth.Principal{Workspace: parts[0], Role: parts[1], Key: parts[2]}
			}
			return auth.WithService(auth.With(ctx, p)), nil
		}
		if service == Gateway {
			return byKey(ctx, access)
		}
		return nil, fault.New(codes.PermissionDenied, "SERVICE_DENIED", "the service %s may not call this method", fault.Quote(service))
	}
}

// callingService believes the name that a caller gives only if its certificate has that name, since a process may
// host several services. The cluster secret vouches for any name, but counts only in memory and without TLS.
func callingService(ctx context.Context, clusterSecret string) (string, error) {
	service := header(ctx, serviceHeader)
	if from, ok := peer.FromContext(ctx); ok {
		if info, ok := from.AuthInfo.(credentials.TLSInfo); ok {
			if chains := info.State.VerifiedChains; len(chains) == 0 || !pki.Names(chains[0][0], service) {
				return "", fault.New(codes.PermissionDenied, "SERVICE_DENIED", "the caller's certificate does not name the service %s", fault.Quote(service))
			}
			return service, nil
		}
	}
	if clusterSecret == "" || subtle.ConstantTimeCompare([]byte(header(ctx, secretHeader)), []byte(clusterSecret)) != 1 {
		// To the caller's caller this is an outage, and no fault of theirs.
		return "", fault.New(codes.Unavailable, fault.ReasonUnavailable, "the services do not have the same --cluster-secret")
	}
	return service, nil
}

// mayActFor is false for a sandbox that calls another service over the network. It runs
// strangers' code, so only its own replicas, to which it passes sessions' calls, take its word for a principal.
func mayActFor(ctx context.Context, service string) bool {
	method, remote := grpc.Method(ctx)
	return service != Sandbox || !remote || strings.HasPrefix(method, "/headrace.sandbox.")
}

func header(ctx context.Context, name string) string {
	if values := metadata.ValueFromIncomingContext(ctx, name); len(values) == 1 {
		return values[0]
	}
	return ""
}
