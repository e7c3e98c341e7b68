package sqldb

import "time"

// Pool is the state of a database's connections.
type Pool struct {
	InUse, Open, Max int
	// Waited is the time that callers have spent waiting for a connection, in all.
	Waited time.Duration
}

func (p *postgres) Pool() Pool {
	s := p.pool.Stat()
	return Pool{InUse: int(s.AcquiredConns()), Open: int(s.TotalConns()), Max: int(s.MaxConns()), Waited: s.EmptyAcquireWaitTime()}
}

// Pool counts the writer's connection as always in use.
func (s *sqlite) Pool() Pool {
	stats := s.pool.Stats()
	return Pool{InUse: stats.InUse, Open: stats.OpenConnections, Max: stats.MaxOpenConnections, Waited: stats.WaitDuration}
}
