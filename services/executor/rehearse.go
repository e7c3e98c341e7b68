package executor

import "github.com/headrace-dev/headrace/services/executor/internal/rehearsal"

// Rehearser runs tests with stand-ins. No gRPC method takes a stand-in, so only the process itself can.
type Rehearser = rehearsal.Rehearser

// Rehearser returns one that uses what this executor's runs do.
func (s *Service) Rehearser() *Rehearser { return s.server.Rehearser }
