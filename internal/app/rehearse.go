package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/services/executor"
)

// Throwaway is a platform for tests of flows, which shares no store with any other.
type Throwaway struct {
	*Embedded
	*executor.Rehearser
	dir string
}

// EmbedThrowaway starts one in a temporary folder. Of from it takes the limits and the sandbox,
// and only if live what leads outside: the variables, the default model and the private addresses.
func EmbedThrowaway(ctx context.Context, from Config, live bool, log *slog.Logger) (*Throwaway, error) {
	dir, err := os.MkdirTemp("", "headrace-test-")
	if err != nil {
		return nil, err
	}
	cfg := DefaultConfig()
	cfg.DataDir, cfg.Limits, cfg.Load, cfg.Sandbox = dir, from.Limits, from.Load, from.Sandbox
	if live {
		cfg.Getenv, cfg.Model, cfg.ModelTries, cfg.ModelPrices, cfg.EgressAllow = from.Getenv, from.Model, from.ModelTries, from.ModelPrices, from.EgressAllow
	}
	embedded, err := Embed(ctx, cfg, log)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Throwaway{embedded, embedded.process.executor.Rehearser(), dir}, nil
}

// Acting returns the context in which to call the Rehearser.
func (*Throwaway) Acting(ctx context.Context) context.Context {
	return auth.With(ctx, auth.Principal{Workspace: auth.DefaultWorkspace, Role: auth.Admin})
}

// Close stops the platform and removes all that it stored.
func (t *Throwaway) Close() error { return errors.Join(t.Embedded.Close(), os.RemoveAll(t.dir)) }

// HasData reports whether an embedded platform would find its data, and so have to create none.
func HasData(cfg Config) bool {
	dir, err := dataDir(&cfg)
	if cfg.DatabaseURL == "" {
		dir = filepath.Join(dir, "headrace.db")
	}
	_, missing := os.Stat(dir)
	return err == nil && missing == nil
}
