// Package route finds the server that a model's name stands for.
package route

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/openai"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	reasonInvalid       = "INVALID_MODEL"
	reasonNotConfigured = "MODEL_NOT_CONFIGURED"
)

// Config is where a router looks for models.
type Config struct {
	DefaultModel string
	// Getenv may be nil.
	Getenv      func(string) string
	Limits      limits.Limits
	Connections *connection.Client
	// Guarded reaches a workspace's own connections, and Trusted those of the environment.
	Guarded, Trusted http.RoundTripper
}

// Router is the provider of every model.
type Router struct {
	cfg         Config
	environment map[string]preset
}

// New reads the environment and returns a router.
func New(cfg Config) *Router {
	return &Router{cfg: cfg, environment: readEnvironment(cfg)}
}

// Chat implements provider.Provider.
func (r *Router) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	name, id, err := r.split(req.GetModel())
	if err != nil {
		return provider.Fail(err)
	}
	endpoint, err := r.endpoint(ctx, name, req.GetOrigin().GetConnectionRef())
	if err != nil {
		return provider.Fail(err)
	}
	switch conn := endpoint.Connection; conn.Type {
	case "openai", "local":
		return openai.New(endpoint, id).Chat(ctx, req)
	default:
		return provider.Fail(fault.Invalid(reasonInvalid, "connection %s has the type %s, which serves no models; use the type openai or local",
			fault.Quote(conn.Name), conn.Type))
	}
}

func (r *Router) split(asked string) (name, id string, err error) {
	model := cmp.Or(asked, r.cfg.DefaultModel)
	name, id, _ = strings.Cut(model, "/")
	switch {
	case model == "":
		err = fault.Refused(reasonNotConfigured, "no model is named; name one, or set HEADRACE_MODEL to one such as openai/gpt-4o-mini")
	case name != "" && id != "":
	case asked == "":
		err = fault.Refused(reasonNotConfigured, "HEADRACE_MODEL is %s, not CONNECTION/MODEL_ID such as openai/gpt-4o-mini", fault.Quote(model))
	default:
		err = fault.Invalid(reasonInvalid, "the model %s is not CONNECTION/MODEL_ID, such as openai/gpt-4o-mini", fault.Quote(model))
	}
	return name, id, err
}

// endpoint prefers the workspace's own connection. One that a bundle pinned is never replaced by the environment's.
func (r *Router) endpoint(ctx context.Context, name, pinned string) (*provider.Endpoint, error) {
	conn, err := r.cfg.Connections.Open(ctx, cmp.Or(pinned, name))
	if err == nil {
		return &provider.Endpoint{
			Connection: conn, Transport: r.cfg.Guarded, Limits: r.cfg.Limits,
			KeySetting: "the connection's secret (secret_env)", AddressSetting: "the connection's base_url",
		}, nil
	}
	fallback, known := r.environment[name]
	if fault.Reason(err) != connection.ReasonNotFound || pinned != "" || !known {
		return nil, err
	}
	if auth.From(ctx).Workspace != auth.DefaultWorkspace {
		return nil, fault.New(codes.NotFound, connection.ReasonNotFound,
			"no connection %s; publish one, since the server's environment serves only the workspace %q", fault.Quote(name), auth.DefaultWorkspace)
	}
	return fallback.endpoint, fallback.err
}
