// Package oidc takes the bearer tokens of an OpenID Connect issuer for principals.
package oidc

// Config is the --oidc- flags, which describe its fields. Without Issuer, no token is taken.
type Config struct {
	Issuer, Audience, CA                              string
	NameClaim, GroupsClaim, WorkspaceClaim, RoleClaim string
	Groups                                            []string
}
