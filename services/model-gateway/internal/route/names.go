package route

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	reasonNotFound      = "MODEL_NOT_FOUND"
	reasonNotConfigured = "MODEL_NOT_CONFIGURED"
	// longestName has room for an ARN, and keeps a name fit to be a key in the usage table.
	longestName = 512
)

// Target is one model on one connection.
type Target struct {
	// Name is CONNECTION/MODEL_ID.
	Name, Connection, ID string

	pinned string
}

// named is a named model's list, or the registry's word that there is none.
type named struct {
	models  []*modelv1.PinnedModel
	missing error
}

// Resolve returns the targets to try in turn: at least one, in a slice that is the caller's own.
func (r *Router) Resolve(ctx context.Context, asked string, origin *modelv1.Origin) ([]Target, error) {
	if origin != nil && !auth.FromService(ctx) {
		return nil, fault.New(codes.PermissionDenied, "SERVICE_DENIED", "origin: only another service may set it")
	}
	// A run may act as an agent's identity, which no listener has checked against this method.
	if caller := auth.From(ctx); !auth.Covers(caller.Role, auth.Caller) {
		return nil, fault.New(codes.PermissionDenied, "ROLE_DENIED", "calling a model needs the role editor or caller; the key %q has the role %s", caller.Key, caller.Role)
	}
	name, models := cmp.Or(asked, r.cfg.DefaultModel), origin.GetModels()
	switch {
	case len(models) > 0:
	case name == "":
		return nil, fault.Refused(reasonNotConfigured, "no model is named; name one, or set HEADRACE_MODEL to one such as openai/gpt-4o-mini")
	case strings.Contains(name, "/") || !plain(name):
		target, err := split(name, origin.GetConnectionRef())
		return []Target{target}, err
	default:
		found, err := r.named.Get(ctx, auth.From(ctx).Workspace+"\x00"+name, func(ctx context.Context) (named, error) { return r.lookUp(ctx, name) })
		if found.missing != nil && asked == "" {
			return nil, fault.Refused(reasonNotConfigured, "HEADRACE_MODEL is %s: %v", fault.Quote(name), found.missing)
		}
		if err = cmp.Or(err, found.missing); err != nil {
			return nil, err
		}
		models = found.models
	}
	targets := make([]Target, len(models))
	for i, model := range models {
		var err error
		if targets[i], err = split(model.GetModel(), model.GetConnectionRef()); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func (r *Router) lookUp(ctx context.Context, name string) (found named, _ error) {
	document, err := r.cfg.Registry.GetModel(ctx, &registryv1.GetModelRequest{Name: name})
	if err = fault.Relay(err); fault.Reason(err) == reasonNotFound {
		return named{missing: fault.New(codes.NotFound, reasonNotFound, "%v (a provider's model is written CONNECTION/MODEL_ID, such as openai/gpt-4o-mini)", err)}, nil
	}
	for _, model := range document.GetModels() {
		found.models = append(found.models, &modelv1.PinnedModel{Model: model})
	}
	return found, err
}

func plain(name string) bool {
	return len(name) <= longestName && !strings.ContainsFunc(name, unicode.IsControl)
}

func split(name, pinned string) (Target, error) {
	connection, id, _ := strings.Cut(name, "/")
	if connection == "" || id == "" || !plain(name) {
		return Target{}, fault.Invalid("INVALID_MODEL", "the model %s is not CONNECTION/MODEL_ID, such as openai/gpt-4o-mini", fault.Quote(name))
	}
	return Target{Name: name, Connection: connection, ID: id, pinned: pinned}, nil
}
