package app

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"

	"google.golang.org/grpc"

	"github.com/headrace-dev/headrace/internal/rpc"
)

// Embedded is the platform inside one command. It has no port, and drives only the runs that its caller touches.
type Embedded struct {
	// Conn serves the public API to an admin of the default workspace.
	Conn grpc.ClientConnInterface

	process *process
	drain   func() error
}

// Embed starts the platform. It lasts until Close, so that a run can still be cancelled after ctx has ended.
func Embed(ctx context.Context, cfg Config, log *slog.Logger) (*Embedded, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	hosted, err := selectTargets([]string{registryTarget, modelTarget, retrievalTarget, guardrailTarget, sandboxTarget, executorTarget})
	if err != nil {
		return nil, err
	}
	p := &process{cfg: ServerConfig{Config: cfg}, hosted: hosted, log: log, processKey: rand.Text()}
	if err := p.build(ctx); err != nil {
		return nil, errors.Join(err, p.close())
	}
	public := rpc.NewLocal(p.publicChain())
	public.Register(p.public...)
	// An executor that gives up ends its callers' calls, and Close says why.
	return &Embedded{Conn: rpc.WithKey(public, p.processKey), process: p, drain: p.drive(func() {})}, nil
}

// Close commits the calls in flight, releases the runs that have not ended, and closes the stores.
func (e *Embedded) Close() error {
	return errors.Join(e.drain(), e.process.close())
}
