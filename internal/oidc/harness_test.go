package oidc

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/headrace-dev/headrace/internal/fault"
)

const issuerURL = "https://issuer.test"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// standIn is an issuer without a socket, for what a real one cannot be made to do.
type standIn struct {
	mu      sync.Mutex
	keys    []jose.JSONWebKey
	keysURL string
	down    bool
	fetches int
}

func (s *standIn) RoundTrip(req *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errors.New("connection refused")
	}
	var body any = map[string]string{"issuer": issuerURL, "jwks_uri": cmp.Or(s.keysURL, issuerURL+"/keys")}
	if req.URL.Path == "/keys" {
		s.fetches++
		keys := []any{map[string]string{"kty": "of the future"}}
		for _, key := range s.keys {
			keys = append(keys, key.Public())
		}
		body = map[string]any{"keys": keys}
	}
	reply := httptest.NewRecorder()
	err := json.NewEncoder(reply).Encode(body)
	return reply.Result(), err
}

func (s *standIn) set(down bool, keys ...jose.JSONWebKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down, s.keys = down, keys
}

func (s *standIn) verifier(cfg Config) *Verifier {
	cfg.Issuer, cfg.Audience, cfg.Groups = issuerURL, "headrace", append(cfg.Groups, "staff=acme/viewer")
	v := must(New(cfg, slog.New(slog.DiscardHandler)))
	v.issuer.client.Transport = guarded{s}
	return v
}

func newKey(id string) jose.JSONWebKey {
	return jose.JSONWebKey{KeyID: id, Algorithm: "ES256", Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

// sign makes a good token with some changes, in which nil removes a claim.
func sign(key jose.JSONWebKey, changes claims) string {
	all := claims{"iss": issuerURL, "aud": "headrace", "sub": "ann", "groups": []string{"staff"}, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil))
	return must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

// want checks the start of a token's outcome: "NAME WORKSPACE/ROLE", or "REASON: message".
func want(t *testing.T, v *Verifier, token, outcome string) {
	t.Helper()
	who, _, err := v.Verify(t.Context(), token)
	got := who.Key + " " + who.Workspace + "/" + who.Role
	if err != nil {
		got = fault.Reason(err) + ": " + strings.TrimPrefix(err.Error(), "the token is refused: ")
	}
	if !strings.HasPrefix(got, outcome) {
		t.Errorf("got  %s\nwant %s", got, outcome)
	}
}
