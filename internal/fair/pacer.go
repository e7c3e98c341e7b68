package fair

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"
)

const (
	// remembered is how long after its last work a workspace still has the others paced.
	remembered = 10 * time.Second
	// A workspace is never paced for this many turns a second, of which it may save up a second's worth.
	freeTurns = 100

	tick = time.Millisecond
	// lateTick is a tick that had to wait for a core. An idle Go timer may be a millisecond late by itself.
	lateTick = 2*tick + tick/4
	// longestTick bounds what a late tick makes up for.
	longestTick = 4 * tick
	// idleTicks without a paced turn end the ticking.
	idleTicks = 100
	// leastPerCore is the turns a second that the paced workspaces get however busy the machine is.
	leastPerCore = 250
	// The rate settles where about one tick in thirty finds the cores busy.
	speedUp, slowDown = 1.005, 0.85
)

// Pacer keeps cores free for workspaces that do little while others flood the process.
//
// Go runs goroutines in no order of fairness, so a workspace with a thousand of them would have a thousand parts of the CPU.
// Instead, work asks for a turn before it starts. Workspaces with much in flight get theirs one after the other, at a rate that
// rises while the cores keep up and falls when they do not. A workspace that has the process to itself never waits.
// A nil Pacer paces nothing.
type Pacer struct {
	waiters
	// few is how much a workspace may have in flight without being paced.
	few   int
	least float64
	// busy reports whether goroutines are waiting for a core.
	busy func() bool

	members   map[string]*Member
	forgotten time.Time
	// rate is in turns a second, and credit is what is left of this tick's.
	rate, credit   float64
	ticking, asked bool
}

// Member is a workspace with work in flight.
type Member struct {
	pacer     *Pacer
	workspace string
	inFlight  int
	saved     float64
	seen      time.Time
}

// NewPacer returns a pacer for this process's cores. It has a goroutine only while it paces.
func NewPacer() *Pacer {
	cores := runtime.GOMAXPROCS(0)
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	return newPacer(cores, func() bool {
		metrics.Read(runnable)
		return runnable[0].Value.Uint64() > uint64(cores)
	})
}

func newPacer(cores int, busy func() bool) *Pacer {
	least := float64(leastPerCore * cores)
	return &Pacer{few: max(4, cores), least: least, rate: least, busy: busy, members: map[string]*Member{}}
}

// Enter counts a call or a run of a workspace as in flight, until Leave.
func (p *Pacer) Enter(workspace string) *Member {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.members[workspace]
	if m == nil {
		m = &Member{pacer: p, workspace: workspace, saved: freeTurns, seen: time.Now()}
		p.members[workspace] = m
	}
	m.inFlight++
	return m
}

// Leave undoes Enter.
func (m *Member) Leave() {
	if m != nil {
		m.pacer.mu.Lock()
		defer m.pacer.mu.Unlock()
		m.inFlight--
	}
}

// Turn returns when the workspace may do a little more work, when ctx ends, or when stop, which may be nil, closes.
func (m *Member) Turn(ctx context.Context, stop <-chan struct{}) {
	if m == nil {
		return
	}
	p := m.pacer
	if p.mu.Lock(); p.passes(m) {
		p.mu.Unlock()
		return
	}
	_ = p.wait(ctx, m.workspace, stop) // The work that follows looks at ctx itself.
}

func (p *Pacer) passes(m *Member) bool {
	now := time.Now()
	m.saved, m.seen = min(freeTurns, m.saved+freeTurns*now.Sub(m.seen).Seconds()), now
	if now.Sub(p.forgotten) > time.Second {
		p.forget(now)
	}
	if m.saved >= 1 {
		m.saved--
		return true
	}
	if len(p.members) == 1 || m.inFlight <= p.few {
		return true
	}
	if p.asked = true; !p.ticking {
		p.ticking = true
		go p.keepTime()
	}
	if p.credit < 1 {
		return false
	}
	p.credit--
	return true
}

func (p *Pacer) forget(now time.Time) {
	p.forgotten = now
	for workspace, m := range p.members {
		if m.inFlight == 0 && now.Sub(m.seen) > remembered {
			delete(p.members, workspace)
		}
	}
}

func (p *Pacer) keepTime() {
	for idle, last := 0, time.Now(); ; {
		time.Sleep(tick)
		now := time.Now()
		took := now.Sub(last)
		busy := took > lateTick || p.busy()
		last = now

		p.mu.Lock()
		if idle++; p.asked || p.queue.Len() > 0 {
			idle, p.asked = 0, false
		}
		p.grant(took, busy)
		p.ticking = idle < idleTicks
		if p.mu.Unlock(); idle >= idleTicks {
			return
		}
	}
}

// grant adjusts the rate, and gives out the turns of one tick.
func (p *Pacer) grant(took time.Duration, busy bool) {
	if busy {
		p.rate = max(p.least, p.rate*slowDown)
	} else if p.queue.Len() > 0 {
		p.rate *= speedUp
	}
	p.credit = min(p.credit, 1) + p.rate*min(took, longestTick).Seconds()
	for p.credit >= 1 && p.letThrough(nil) {
		p.credit--
	}
}
