// Package oidc takes the bearer tokens of an OpenID Connect issuer for principals.
package oidc

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// Config is the --oidc- flags, which describe its fields. Without Issuer, no token is taken.
type Config struct {
	Issuer, Audience, CA                              string
	NameClaim, GroupsClaim, WorkspaceClaim, RoleClaim string
	Groups                                            []string
}

// roles is in the order in which they are chosen from a claim that lists several.
var roles = []string{auth.Admin, auth.Editor, "approver", auth.Viewer, auth.Caller}

// grant gives the members of a group a role. Without a workspace of its own, it is for the one that the token names.
type grant struct{ group, workspace, role string }

func (c Config) check() error {
	if c.Issuer == "" {
		if c.Audience+c.CA+c.WorkspaceClaim+c.RoleClaim != "" || len(c.Groups) > 0 {
			return errors.New("the other --oidc- flags need --oidc-issuer")
		}
		return nil
	}
	if issuer, err := url.Parse(c.Issuer); err != nil || !private(issuer) || issuer.User != nil || strings.ContainsAny(c.Issuer, "?#") {
		return errors.New("--oidc-issuer must be an https:// URL, exactly as in the tokens' iss claim; http:// is for loopback only")
	}
	switch {
	case strings.Contains(c.Issuer, "/.well-known/"):
		return errors.New("--oidc-issuer is the tokens' iss claim, without /.well-known/openid-configuration")
	case c.Audience == "":
		return errors.New("--oidc-issuer needs --oidc-audience, or tokens for any other application would pass")
	case c.RoleClaim != "" && c.WorkspaceClaim == "":
		return errors.New("--oidc-role-claim needs --oidc-workspace-claim; or map its values with --oidc-groups-claim and --oidc-groups")
	case c.RoleClaim == "" && len(c.Groups) == 0:
		return errors.New("--oidc-issuer needs --oidc-groups or --oidc-role-claim, or no token would have a role")
	}
	return nil
}

func (c Config) grants() (grants []grant, _ error) {
	// A group's name may hold any character, as LDAP's do.
	form := regexp.MustCompile(`^(.*\S)\s*=\s*(?:([a-z][a-z0-9-]*)/)?(\w+)$`)
	for _, text := range c.Groups {
		parts := form.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil || parts[2] == "" && c.WorkspaceClaim == "" {
			return nil, fmt.Errorf("--oidc-groups: %s must be GROUP=WORKSPACE/ROLE, or GROUP=ROLE with --oidc-workspace-claim", fault.Quote(text))
		}
		if !slices.Contains(roles, parts[3]) {
			return nil, fmt.Errorf("--oidc-groups: no role %s%s", fault.Quote(parts[3]), suggest.HintOrList(parts[3], roles))
		}
		grants = append(grants, grant{parts[1], parts[2], parts[3]})
	}
	return grants, nil
}

// private reports whether nobody on the network can change what comes from address.
func private(address *url.URL) bool {
	return address.Scheme == "https" && address.Host != "" || address.Scheme == "http" && pki.Loopback(address.Hostname())
}
