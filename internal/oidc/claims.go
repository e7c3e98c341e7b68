package oidc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// namePrefix keeps people apart from keys, whose names have no colon.
	namePrefix  = "oidc:"
	longestName = 255
)

type claims map[string]any

// find takes a name as it stands, since some are URLs, and otherwise as a path with dots.
func (c claims) find(name string) any {
	if found, ok := c[name]; ok && name != "" {
		return found
	}
	if first, rest, ok := strings.Cut(name, "."); ok {
		inner, _ := c[first].(map[string]any)
		return claims(inner).find(rest)
	}
	return nil
}

// texts reads a claim that is a string or a list of them.
func (c claims) texts(name string) (texts []string) {
	items, ok := c.find(name).([]any)
	if !ok {
		items = []any{c.find(name)}
	}
	for _, item := range items {
		if text, _ := item.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// only is empty unless the claim has exactly one value.
func (c claims) only(name string) string {
	if texts := c.texts(name); len(texts) == 1 {
		return texts[0]
	}
	return ""
}

func (v *Verifier) principal(c claims) (auth.Principal, error) {
	claim := cmp.Or(v.cfg.NameClaim, "sub")
	name := c.only(claim)
	if name == "" || len(name) > longestName {
		return auth.Principal{}, invalid("it needs the claim %q (--oidc-name-claim), a text of up to %d bytes", claim, longestName)
	}
	// Where people enter their own address, one could otherwise approve in another's name.
	if verified, stated := c["email_verified"]; claim == "email" && stated && verified != true && verified != "true" {
		return auth.Principal{}, invalid("its email address is not verified")
	}
	name = namePrefix + escape(name)

	workspace, claimed := c.only(v.cfg.WorkspaceClaim), c.texts(v.cfg.RoleClaim)
	for _, role := range roles {
		if workspace != "" && slices.Contains(claimed, role) {
			return auth.Principal{Workspace: workspace, Role: role, Key: name}, nil
		}
	}
	groups := c.texts(cmp.Or(v.cfg.GroupsClaim, "groups"))
	for _, g := range v.grants {
		if in := cmp.Or(g.workspace, workspace); in != "" && slices.Contains(groups, g.group) {
			return auth.Principal{Workspace: in, Role: g.role, Key: name}, nil
		}
	}
	return auth.Principal{}, fault.New(codes.PermissionDenied, "ROLE_DENIED", "the token of %s is valid, but neither its claims nor its groups give it a role in a workspace (--oidc-groups)", name)
}

// escape makes a name fit for a header and a log line, and keeps different names different.
func escape(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b > '~' || b == '%' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}
