package testenv

import (
	"context"
	"syscall"
)

// PeerConfig describes an HTTP server that Headrace is measured beside.
type PeerConfig struct {
	// Dir is its working and home folder, and gets its log.
	Dir, Program string
	// Env is its whole environment.
	Args, Env []string
	// ReadyURL answers a GET once it serves.
	ReadyURL string
}

// Peer is such a server, running.
type Peer struct{ process process }

// StartPeer returns when the server is ready. ctx bounds the wait, not the server's life.
func StartPeer(ctx context.Context, cfg PeerConfig) (*Peer, error) {
	p := &Peer{process{program: cfg.Program, args: cfg.Args, env: cfg.Env, dir: cfg.Dir, quit: syscall.SIGKILL, ready: answersOK(cfg.ReadyURL)}}
	if err := p.process.start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// PID returns the server's process id.
func (p *Peer) PID() int { return p.process.running.Pid }

// Stop returns when the server has exited.
func (p *Peer) Stop() { p.process.stop() }
