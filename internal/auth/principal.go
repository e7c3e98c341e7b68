// Package auth says who is calling.
package auth

import "context"

// DefaultWorkspace exists from the first start. Only it may use connections from the server's environment.
const DefaultWorkspace = "default"

// The roles that code refers to. The protos list who may call each method.
const (
	Admin  = "admin"
	Editor = "editor"
	Viewer = "viewer"
	Caller = "caller"
)

// Covers reports whether a key of the first role may do all that one of the other may.
func Covers(role, other string) bool {
	return role == other || role == Admin || role == Editor && (other == Viewer || other == Caller)
}

// Principal is the API key on whose behalf something is done.
type Principal struct {
	Workspace string
	Role      string
	// Key is the key's name, not its secret.
	Key string
}

// IsOperator reports whether p looks after the whole server: an admin of the default workspace.
func (p Principal) IsOperator() bool { return p.Workspace == DefaultWorkspace && p.Role == Admin }

type principalKey struct{}

// With returns a context that acts as p. Calls to other services carry it.
func With(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

type serviceKey struct{}

// WithService notes that another service, and not the holder of an API key, made the call that ctx serves.
func WithService(ctx context.Context) context.Context {
	return context.WithValue(ctx, serviceKey{}, true)
}

// FromService reports whether WithService marked ctx.
func FromService(ctx context.Context) bool { return ctx.Value(serviceKey{}) != nil }

// From returns the principal that ctx acts as. The zero one has no workspace, and so finds nothing.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}
