package oidc

import (
	"encoding/base64"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const admitted = "oidc:ann acme/viewer"

func TestTokensThatAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := newKey("a")
		v := (&standIn{keys: []jose.JSONWebKey{key}}).verifier(Config{})
		good := strings.Split(sign(key, nil), ".")
		other := strings.Split(sign(key, claims{"sub": "bob"}), ".")
		want(t, v, sign(key, claims{"aud": []string{"other", "headrace"}}), admitted)
		for token, outcome := range map[string]string{
			sign(key, claims{"aud": "other"}):                                                    "TOKEN_INVALID: expected audience",
			sign(key, claims{"iss": issuerURL + "/"}):                                            "TOKEN_INVALID: id token issued by a different provider",
			sign(key, claims{"exp": time.Now().Unix() - 1}):                                      "KEY_EXPIRED",
			sign(key, claims{"exp": nil}):                                                        "TOKEN_INVALID: it has no exp",
			sign(key, claims{"nbf": time.Now().Unix() + 600}):                                    "TOKEN_INVALID: current time",
			sign(key, claims{"sub": nil}):                                                        `TOKEN_INVALID: it needs the claim "sub"`,
			sign(key, claims{"x": strings.Repeat("x", largestToken)}):                            "TOKEN_INVALID: it is larger",
			sign(newKey("a"), nil):                                                               "TOKEN_INVALID: no key of the issuer",
			good[0] + "." + other[1] + "." + good[2]:                                             "TOKEN_INVALID: no key of the issuer",
			sign(jose.JSONWebKey{Algorithm: "HS256", Key: make([]byte, 32)}, nil):                "TOKEN_INVALID: it is not a JWT",
			base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + ".": "TOKEN_INVALID: it is not a JWT",
		} {
			want(t, v, token, outcome)
		}
	})
}

func TestWhomATokenStandsFor(t *testing.T) {
	key := newKey("a")
	byClaims := Config{WorkspaceClaim: "https://acme.test/tenant", RoleClaim: "realm.roles", Groups: []string{"leads=approver"}}
	byEmail := Config{NameClaim: "email"}
	for _, c := range []struct {
		cfg     Config
		claims  claims
		outcome string
	}{
		{Config{}, claims{"groups": nil}, "ROLE_DENIED"},
		{Config{}, claims{"groups": []any{"Staff", 7}, "workspace": "default", "role": "admin", "": "admin"}, "ROLE_DENIED"},
		{Config{}, claims{"groups": "staff"}, admitted},
		{Config{}, claims{"sub": "Zoë 100%\n"}, "oidc:Zo%C3%AB%20100%25%0A acme/"},
		{Config{Groups: []string{" cn=ops,dc=x = ops/admin"}}, claims{"groups": []string{"staff", "cn=ops,dc=x"}}, "oidc:ann ops/admin"},
		{byClaims, claims{"https://acme.test/tenant": "red", "realm": claims{"roles": []string{"x", "caller", "editor"}}}, "oidc:ann red/editor"},
		{byClaims, claims{"https://acme.test/tenant": "red", "groups": []string{"leads"}}, "oidc:ann red/approver"},
		{byClaims, claims{"https://acme.test/tenant": "red", "realm": claims{"roles": "root"}, "groups": nil}, "ROLE_DENIED"},
		{byClaims, claims{"https://acme.test/tenant": []string{"red", "blue"}, "groups": "leads"}, "ROLE_DENIED"},
		{byClaims, claims{"realm": claims{"roles": "admin"}}, admitted},
		{byEmail, claims{"email": "ann@acme.test", "email_verified": true}, "oidc:ann@acme.test acme/"},
		{byEmail, claims{"email": "ann@acme.test", "email_verified": false}, "TOKEN_INVALID: its email address is not verified"},
	} {
		want(t, (&standIn{keys: []jose.JSONWebKey{key}}).verifier(c.cfg), sign(key, c.claims), c.outcome)
	}
}

func TestKeysRollOverAndTheIssuerGoesDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next, s := newKey("old"), newKey("next"), &standIn{down: true}
		v := s.verifier(Config{})
		want(t, v, sign(old, nil), "ISSUER_UNAVAILABLE")
		s.set(false, old)
		want(t, v, sign(old, nil), admitted)
		s.set(false, old, next)
		want(t, v, sign(next, nil), admitted)

		s.set(false, next)
		time.Sleep(keysAge)
		want(t, v, sign(old, nil), "TOKEN_INVALID")

		s.set(true)
		for range 3 {
			time.Sleep(keysAge)
			want(t, v, sign(next, nil), admitted)
		}
		want(t, v, sign(newKey("unknown"), nil), "ISSUER_UNAVAILABLE")

		// The issuer is back without the key. The next token of that key has it looked up.
		s.set(false, old)
		time.Sleep(fetchTimeout)
		want(t, v, sign(next, nil), admitted)
		synctest.Wait()
		want(t, v, sign(next, nil), "TOKEN_INVALID")
	})
}

func TestBadTokensDoNotFloodTheIssuer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, token, began := &standIn{}, sign(newKey("unknown"), nil), time.Now()
		v := s.verifier(Config{})
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				for range 5 {
					want(t, v, token, "TOKEN_INVALID")
				}
			})
		}
		callers.Wait()
		if most := 1 + int(time.Since(began)/fetchPause); s.fetches > most {
			t.Errorf("%d fetches, want at most %d", s.fetches, most)
		}
	})
}

func TestKeysAreNotFetchedInClear(t *testing.T) {
	key := newKey("a")
	s := &standIn{keys: []jose.JSONWebKey{key}, keysURL: "http://issuer.test/keys"}
	want(t, s.verifier(Config{}), sign(key, nil), "ISSUER_UNAVAILABLE")
}

func TestSettingsThatAreRefused(t *testing.T) {
	for part, change := range map[string]func(*Config){
		"need --oidc-issuer":           func(c *Config) { c.Issuer = "" },
		"loopback only":                func(c *Config) { c.Issuer = "http://issuer.test" },
		"without /.well-known":         func(c *Config) { c.Issuer += "/.well-known/openid-configuration" },
		"needs --oidc-audience":        func(c *Config) { c.Audience = "" },
		"no token would have a role":   func(c *Config) { c.Groups = nil },
		"needs --oidc-workspace-claim": func(c *Config) { c.RoleClaim = "role" },
		"GROUP=WORKSPACE/ROLE":         func(c *Config) { c.Groups = []string{"staff=viewer"} },
		`did you mean "viewer"`:        func(c *Config) { c.Groups = []string{"staff=acme/veiwer"} },
		"--oidc-ca":                    func(c *Config) { c.CA = t.TempDir() },
	} {
		cfg := Config{Issuer: issuerURL, Audience: "headrace", Groups: []string{"staff=acme/viewer"}}
		change(&cfg)
		if _, err := New(cfg, nil); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want %q, got %v", part, err)
		}
	}
}
