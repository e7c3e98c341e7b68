package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

const (
	lease = 3 * time.Second
	// pastKeepalive is longer than a caller stays connected to a service that does not answer.
	pastKeepalive = 35 * time.Second
)

// harm is one kind of fault.
type harm struct {
	name string
	// do causes it and mends it. It calls struck at the moment when it strikes.
	do func(ctx context.Context, random *rand.Rand, struck func()) error
}

// saboteur knows the faults of a stage. Faults of different lanes overlap, but never in one process.
type saboteur struct {
	*stage
	busy sync.Map // the processes that a fault has

	mu      sync.Mutex
	freezes []freeze
}

// lanes returns lists of faults. Those of a list happen one after another.
func (s *saboteur) lanes() [][]harm {
	var brief, long, longest []harm
	for _, target := range services {
		brief = append(brief, s.kill(target), s.freeze(target, "", 0))
		long = append(long, s.freeze(target, " past the lease", lease))
	}
	database := s.postgres.Faults()
	stores := []harm{
		outage("restart PostgreSQL", database.ShutDown, database.Start),
		outage("stop PostgreSQL immediately", database.Crash, database.Start),
		{"freeze PostgreSQL past the lease", func(ctx context.Context, random *rand.Rand, struck func()) error {
			return stall(ctx, database, struck, lease+moment(random))
		}},
		{"kill a NATS node", func(ctx context.Context, random *rand.Rand, struck func()) error {
			node := s.natsNode(random)
			return outage("", node.Crash, node.Start).do(ctx, random, struck)
		}},
		{"freeze a NATS node", func(ctx context.Context, random *rand.Rand, struck func()) error {
			return stall(ctx, s.natsNode(random), struck, lease+moment(random))
		}},
		{"wipe NATS", func(ctx context.Context, random *rand.Rand, struck func()) error {
			struck()
			err := s.nats.Destroy()
			pause(ctx, moment(random))
			return errors.Join(err, s.nats.Start(ctx))
		}},
	}
	if !*full {
		return [][]harm{brief, long, stores}
	}
	for _, target := range services {
		longest = append(longest, s.freeze(target, " past the keepalive", pastKeepalive))
	}
	return [][]harm{brief, long, stores, longest}
}

// moment is how long most faults last.
func moment(random *rand.Rand) time.Duration {
	return time.Duration(200+random.IntN(1000)) * time.Millisecond
}

func outage(name string, stop func(), start func(context.Context) error) harm {
	return harm{name, func(ctx context.Context, random *rand.Rand, struck func()) error {
		struck()
		stop()
		pause(ctx, moment(random))
		return start(ctx)
	}}
}

type freezer interface {
	Freeze() error
	Thaw() error
}

func stall(ctx context.Context, victim freezer, struck func(), length time.Duration) error {
	struck()
	err := victim.Freeze()
	pause(ctx, length)
	return errors.Join(err, victim.Thaw())
}

func (s *saboteur) natsNode(random *rand.Rand) testenv.Faults {
	return s.nats.Nodes[random.IntN(len(s.nats.Nodes))].Faults()
}

// seize picks a replica, or the other if a fault has that one. The caller must call release.
func (s *saboteur) seize(ctx context.Context, target string, random *rand.Rand) (_ *deploy.Process, release func()) {
	replicas := s.Of(target)
	for i := random.IntN(len(replicas)); ; i++ {
		p := replicas[i%len(replicas)]
		if _, taken := s.busy.LoadOrStore(p, nil); !taken {
			return p, func() { s.busy.Delete(p) }
		}
		pause(ctx, 10*time.Millisecond)
	}
}

func (s *saboteur) kill(target string) harm {
	return harm{"kill " + target, func(ctx context.Context, random *rand.Rand, struck func()) error {
		p, release := s.seize(ctx, target, random)
		defer release()
		return outage("", p.Kill, p.Start).do(ctx, random, struck)
	}}
}

func (s *saboteur) freeze(target, how string, least time.Duration) harm {
	return harm{"freeze " + target + how, func(ctx context.Context, random *rand.Rand, struck func()) error {
		p, release := s.seize(ctx, target, random)
		defer release()
		struck()
		f := freeze{target: target, from: time.Now()}
		err := p.Freeze()
		pause(ctx, least+moment(random))
		f.to = time.Now()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.freezes = append(s.freezes, f)
		return errors.Join(err, p.Thaw())
	}}
}
