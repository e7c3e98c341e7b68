package app

import (
	"net/http"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/oidc"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestTokensOfARealIssuer(t *testing.T) {
	const audience = "urn:headrace"
	issuer := testenv.OIDC(t, "admin", "readers", "lost", "guests")
	token := func(client string) string { return issuer.Token(t, client, audience) }
	early := token("admin")
	issuer.Stop()

	cfg := testConfig(t)
	cfg.OIDC = oidc.Config{Issuer: issuer.URL, CA: issuer.CA, Audience: audience, Groups: []string{"admin=default/editor", "readers=default/viewer", "lost=nowhere/admin"}}
	server, _ := start(t, cfg)
	me := server.HTTPAddr + "/v1/me"
	wantHTTP(t, me, early, http.StatusServiceUnavailable, "ISSUER_UNAVAILABLE")
	wantHTTP(t, me, server.AdminKey, http.StatusOK, `"name":"admin"`)

	issuer.Start(t)
	editor := token("admin")
	wantHTTP(t, me, editor, http.StatusOK, `{"name":"oidc:admin","workspace":"default","role":"editor"}`)
	wantHTTP(t, server.HTTPAddr+"/v1/keys", editor, http.StatusForbidden, "ROLE_DENIED")
	wantHTTP(t, me, token("lost"), http.StatusForbidden, "WORKSPACE_NOT_FOUND")
	wantHTTP(t, me, token("guests"), http.StatusForbidden, "ROLE_DENIED")
	wantHTTP(t, me, issuer.Token(t, "admin", "urn:other"), http.StatusUnauthorized, "audience")
	wantWholeAPI(t, server, editor)
	definitions := registryv1.NewDefinitionServiceClient(dial(t, server.GRPCAddr, editor))
	_, err := definitions.Publish(t.Context(), &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: echoFlow + "description: new\n"}}})
	if err != nil {
		t.Fatal(err)
	}
	wantHTTP(t, server.HTTPAddr+"/v1/flows/echo", editor, http.StatusOK, `"oidc:admin"`)

	// The issuer comes back with another key, and then goes down.
	unused := token("readers")
	issuer.Stop()
	issuer.Start(t)
	wantHTTP(t, me, token("readers"), http.StatusOK, `"role":"viewer"`)
	wantHTTP(t, me, unused, http.StatusUnauthorized, "TOKEN_INVALID")
	last := token("readers")
	issuer.Stop()
	wantHTTP(t, me, last, http.StatusOK, `"role":"viewer"`)
}

func TestATokenWithoutAnIssuer(t *testing.T) {
	server, _ := start(t, testConfig(t))
	wantHTTP(t, server.HTTPAddr+"/v1/me", "eyJ9.e30.AA", http.StatusUnauthorized, "no --oidc-issuer")
}
