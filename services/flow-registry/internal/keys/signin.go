package keys

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/oidc"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

const (
	codeLife     = 10 * time.Minute
	signedInLife = 12 * time.Hour
	// signedInPrefix starts the key that a code is exchanged for. No other secret that is made here has a second underscore.
	signedInPrefix = "hr_console_"
)

// SignIns adds the console's sign-in links to KeyService, and serves SignInService.
type SignIns struct {
	*Server
	registryv1.UnimplementedSignInServiceServer

	bearers Bearers
}

// NewSignIns returns a server for those whom bearers knows.
func NewSignIns(bearers Bearers) *SignIns { return &SignIns{Server: bearers.Keys, bearers: bearers} }

// CreateSignInCode implements KeyService.
func (s *SignIns) CreateSignInCode(ctx context.Context, _ *registryv1.CreateSignInCodeRequest) (*registryv1.SignInCode, error) {
	secret := rpc.Bearer(ctx)
	if strings.HasPrefix(secret, signedInPrefix) {
		return nil, fault.Refused("SIGNED_IN_BY_LINK", "a key that came from a sign-in link cannot make another link; use the key that made the first")
	}
	maker, err := s.bearers.Authenticate(ctx, secret)
	if err != nil {
		return nil, err
	}
	var stored []byte
	if maker.GetName() != processKey && (s.bearers.Tokens == nil || !oidc.IsToken(secret)) {
		stored = store.Hash(secret)
	}
	return s.issue(ctx, maker, stored)
}

// AdminCode returns a code for the admin of the default workspace.
func (s *SignIns) AdminCode(ctx context.Context) (string, error) {
	stored, err := s.store.View(auth.With(ctx, auth.Principal{Workspace: auth.DefaultWorkspace})).KeyHash(ctx, firstKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	code, err := s.issue(ctx, &registryv1.Key{Workspace: auth.DefaultWorkspace, Name: firstKey, Role: auth.Admin}, stored)
	return code.GetCode(), err
}

func (s *SignIns) issue(ctx context.Context, maker *registryv1.Key, stored []byte) (*registryv1.SignInCode, error) {
	after := func(life time.Duration) time.Time {
		end := time.Now().Add(life)
		if last := maker.GetExpireTime(); last != nil && last.AsTime().Before(end) {
			return last.AsTime()
		}
		return end
	}
	code := rand.Text()
	grant := store.SignIn{Workspace: maker.GetWorkspace(), Name: maker.GetName(), Role: maker.GetRole(), Maker: stored, CodeEnd: after(codeLife), KeyEnd: after(signedInLife)}
	if err := s.store.AddSignIn(ctx, code, grant); err != nil {
		return nil, err
	}
	return &registryv1.SignInCode{Code: code, ExpireTime: timestamppb.New(grant.CodeEnd)}, nil
}

// SignIn implements SignInService.
func (s *SignIns) SignIn(ctx context.Context, req *registryv1.SignInRequest) (*registryv1.Key, error) {
	secret := signedInPrefix + rand.Text()
	if err := s.store.Exchange(ctx, req.GetCode(), secret); errors.Is(err, store.ErrNotFound) {
		return nil, fault.New(codes.Unauthenticated, "CODE_INVALID", "the sign-in link has been used, has expired or is wrong; 'headrace console' prints a new one")
	} else if err != nil {
		return nil, err
	}
	key, err := s.Authenticate(ctx, secret)
	if err != nil {
		return nil, err
	}
	// The interceptors record only calls that come with a key.
	event := &registryv1.AuditEvent{
		Id: strings.ToLower(rand.Text()), CreateTime: timestamppb.Now(), Workspace: key.GetWorkspace(), Actor: key.GetName(), Role: key.GetRole(),
		Method: "SignInService.SignIn", Resources: []string{"sign-ins"}, Outcome: "OK", Peer: rpc.GatewayPeer(ctx), Count: 1,
	}
	if err := s.store.AddAudit(ctx, []store.AuditEntry{{Log: key.GetWorkspace(), Event: event}}); err != nil {
		return nil, err
	}
	key.Secret, key.Limits = secret, nil
	return key, nil
}

// SignOut implements KeyService.
func (s *SignIns) SignOut(ctx context.Context, _ *registryv1.SignOutRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.SignOut(ctx, rpc.Bearer(ctx))
}
