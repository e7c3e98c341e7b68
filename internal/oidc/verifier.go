package oidc

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
)

const largestToken = 32 << 10

// algorithms leaves out "none" and those with shared secrets.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Verifier checks the tokens of one issuer.
type Verifier struct {
	cfg    Config
	grants []grant
	issuer *issuer
}

// New returns nil without an issuer. It calls nobody, so a server starts while its issuer is down.
func New(cfg Config, log *slog.Logger) (*Verifier, error) {
	if err := cfg.check(); err != nil || cfg.Issuer == "" {
		return nil, err
	}
	grants, err := cfg.grants()
	if err != nil {
		return nil, err
	}
	roots, err := pki.Roots(cfg.CA)
	if err != nil {
		return nil, fmt.Errorf("--oidc-ca: %w", err)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
	v := &Verifier{cfg: cfg, grants: grants, issuer: &issuer{url: cfg.Issuer, client: &http.Client{Transport: guarded{transport}}, log: log}}
	v.issuer.known.Store(&keySet{})
	return v, nil
}

// IsToken reports whether a bearer secret has the form of a JWT, which no key that Headrace makes has.
func IsToken(secret string) bool {
	return strings.HasPrefix(secret, "ey") && strings.Count(secret, ".") == 2
}

// Verify returns whom a token stands for, and until when. Whether the workspace exists is left to the caller.
func (v *Verifier) Verify(ctx context.Context, token string) (_ auth.Principal, expiry time.Time, _ error) {
	verified, err := v.verify(ctx, token)
	if err != nil {
		return auth.Principal{}, expiry, err
	}
	var all claims
	if err := verified.Claims(&all); err != nil {
		return auth.Principal{}, expiry, invalid("its claims cannot be read")
	}
	who, err := v.principal(all)
	return who, verified.Expiry, err
}

func (v *Verifier) verify(ctx context.Context, token string) (*gooidc.IDToken, error) {
	if len(token) > largestToken {
		return nil, invalid("it is larger than %d KiB", largestToken>>10)
	}
	parsed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, invalid("it is not a JWT signed with RSA, ECDSA or Ed25519")
	}
	payload, err := v.issuer.verify(ctx, parsed)
	switch {
	case errors.Is(err, errSignature):
		return nil, invalid("%v", err)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fault.New(codes.Unavailable, "ISSUER_UNAVAILABLE", "the token cannot be checked, since the keys of the OIDC issuer cannot be fetched; the log of flow-registry says why")
	}
	rules := &gooidc.Config{ClientID: v.cfg.Audience, SupportedSigningAlgs: []string{parsed.Signatures[0].Header.Algorithm}}
	verified, err := gooidc.NewVerifier(v.cfg.Issuer, signed(payload), rules).Verify(ctx, token)
	if expired, ok := errors.AsType[*gooidc.TokenExpiredError](err); ok {
		if expired.Expiry.IsZero() {
			return nil, invalid("it has no exp claim")
		}
		return nil, auth.Expired(expired.Expiry)
	} else if err != nil {
		return nil, invalid("%s", fault.Clip(strings.TrimPrefix(err.Error(), "oidc: "), 300))
	}
	return verified, nil
}

// signed hands go-oidc a payload whose signature has been checked. It would hide the cause of a failure there.
type signed []byte

func (s signed) VerifySignature(context.Context, string) ([]byte, error) { return s, nil }

func invalid(format string, args ...any) error {
	return fault.New(codes.Unauthenticated, "TOKEN_INVALID", "the token is refused: "+format, args...)
}
