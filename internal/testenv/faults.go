package testenv

import (
	"context"
	"errors"
	"syscall"
)

// Faults is what can be done to a running server. Its methods are not safe for concurrent use.
type Faults struct{ p *process }

// Faults gives control of the server's process.
func (s *PostgresServer) Faults() Faults { return Faults{&s.process} }

// Faults gives control of the server's process.
func (s *NATSServer) Faults() Faults { return Faults{&s.process} }

// Faults gives control of the server's process.
func (s *S3Server) Faults() Faults { return Faults{&s.process} }

// Crash ends the server at once, and keeps its data. For PostgreSQL that is an immediate stop, without a checkpoint.
func (f Faults) Crash() { f.p.stop() }

// ShutDown lets the server end in good order, and returns when it has. For PostgreSQL that is a fast stop.
func (f Faults) ShutDown() { f.p.stopBy(syscall.SIGINT) }

// Start returns when a server that was ended is ready again, on the same port.
func (f Faults) Start(ctx context.Context) error { return f.p.start(ctx) }

// Freeze stops the server and its children, as a stalled machine would, until [Faults.Thaw].
func (f Faults) Freeze() error {
	f.p.frozen = true
	return f.p.signalFamily(syscall.SIGSTOP)
}

// Thaw lets a frozen server go on.
func (f Faults) Thaw() error {
	f.p.frozen = false
	return f.p.signalFamily(syscall.SIGCONT)
}

// signalFamily finds the children by their parent, since PostgreSQL's each lead a process group of their own.
// The parent is signalled first and last: stopped, it makes no new child, and going on, it could reap one.
func (p *process) signalFamily(signal syscall.Signal) error {
	if p.running == nil {
		return errors.New("the server is not running")
	}
	if err := p.running.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	children, err := childrenOf(p.running.Pid)
	for _, child := range children {
		err = errors.Join(err, syscall.Kill(child, signal))
	}
	return errors.Join(err, p.running.Signal(signal))
}
