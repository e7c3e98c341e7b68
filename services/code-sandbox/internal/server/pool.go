package server

import "github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"

// pool holds sandboxes of one language that have run nothing.
type pool struct {
	ready   []*jail.Box
	filling bool
}

// warm takes a waiting sandbox, or returns nil.
func (s *Server) warm(language string) *jail.Box {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := s.pools[language]; p != nil && len(p.ready) > 0; {
		box := p.ready[0]
		p.ready = p.ready[1:]
		select {
		case <-box.Done:
			box.Close()
		default:
			return box
		}
	}
	return nil
}

// refill starts sandboxes one by one until the pool is full.
func (s *Server) refill(language string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[language] == nil {
		s.pools[language] = &pool{}
	}
	p := s.pools[language]
	if p.filling {
		return
	}
	p.filling = true
	defer func() { p.filling = false }()
	for !s.closed && len(p.ready) < s.cfg.Pool {
		s.mu.Unlock()
		box, err := s.fresh(language, "", nil)
		s.mu.Lock()
		if err != nil {
			return // The next call starts its own, and reports the failure.
		}
		p.ready = append(p.ready, box)
	}
}

// Load counts the sandboxes that wait in the pools, the executions under way and the sessions.
func (s *Server) Load() (ready, executing, sessions int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pools {
		ready += len(p.ready)
	}
	return ready, s.slots.Used(), len(s.sessions)
}
