// Package callbacks delivers the messages that runs have committed for their callbacks, each at least once.
package callbacks

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// The most attempts that one executor has in flight. A receiver that never answers holds no more than its own.
const (
	perReceiver  = 8
	perWorkspace = 64
	inAll        = 512
)

const (
	pollInterval = time.Second
	// stopPatience is how long a stopping server waits for the attempts in flight.
	stopPatience = 2 * time.Second
)

// Deps is what a Sender works with.
type Deps struct {
	Store       *store.Store
	Connections *connection.Client
	// Transport must dial through the guard.
	Transport http.RoundTripper
	// Body returns a message as the principal of ctx may read it.
	Body func(context.Context, *store.Callback) ([]byte, error)
	Log  *slog.Logger
	// OneShot makes one attempt at the callbacks that this process commits, and leaves all else to a server.
	OneShot bool
}

// Sender needs no coordination: every replica runs one, and a claim keeps the others off a callback.
type Sender struct {
	Deps
	wake     chan struct{}
	attempts sync.WaitGroup
	// last is the receiver that was served last, so that scarce places go round.
	last store.Receiver

	mu sync.Mutex
	// inFlight counts by receiver; by workspace, under an empty connection; and in all, under the zero key.
	inFlight map[store.Receiver]int
	ownRuns  map[string]bool
}

// New returns a sender that Run must drive.
func New(deps Deps) *Sender {
	return &Sender{Deps: deps, wake: make(chan struct{}, 1), inFlight: map[store.Receiver]int{}, ownRuns: map[string]bool{}}
}

// Committed says that a run has a new callback. It does not block.
func (s *Sender) Committed(runID string) {
	if s.OneShot {
		s.mu.Lock()
		s.ownRuns[runID] = true
		s.mu.Unlock()
	}
	s.nudge()
}

func (s *Sender) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run sends what is due until ctx ends, and then lets the attempts in flight finish.
func (s *Sender) Run(ctx context.Context) {
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	pass, patience := s.sendDue, stopPatience
	if s.OneShot {
		pass, patience = s.sendOwn, lease
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, abort) })()
	for ctx.Err() == nil {
		select {
		case <-s.wake:
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
		if err := pass(sending); err != nil && !fault.Unavailable(err) && sending.Err() == nil {
			s.Log.WarnContext(ctx, "callbacks could not be claimed", "error", err)
		}
	}
	if s.OneShot {
		_ = s.sendOwn(sending) // What it misses stays due for a server.
	}
	s.attempts.Wait()
}

// sendDue visits each receiver with something due once, starting after the last that was served.
func (s *Sender) sendDue(ctx context.Context) error {
	for s.room(store.Receiver{}) > 0 {
		r, err := s.Store.NextReceiver(ctx, s.last)
		if errors.Is(err, sqldb.ErrNoRows) {
			s.last = store.Receiver{}
			return nil
		} else if err != nil {
			return err
		}
		s.last = r
		if room := s.room(r); room > 0 {
			claimed, err := s.Store.ClaimCallbacks(ctx, r, room, lease)
			if err != nil {
				return err
			}
			s.send(ctx, claimed)
		}
	}
	return nil
}

func (s *Sender) sendOwn(ctx context.Context) error {
	s.mu.Lock()
	runs := s.ownRuns
	s.ownRuns = map[string]bool{}
	s.mu.Unlock()
	for runID := range runs {
		claimed, err := s.Store.ClaimCallbacksOf(ctx, runID, perWorkspace, lease)
		if err != nil {
			return err
		}
		s.send(ctx, claimed)
	}
	return nil
}

func (s *Sender) send(ctx context.Context, claimed []*store.Callback) {
	for _, c := range claimed {
		s.count(c, 1)
		s.attempts.Go(func() {
			s.attempt(ctx, c)
			s.count(c, -1)
			s.nudge()
		})
	}
}

// room is how many more attempts a receiver may have. From half of its workspace's places on, only one with none gets any.
func (s *Sender) room(r store.Receiver) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := inAll - s.inFlight[store.Receiver{}]
	if r.Workspace == "" {
		return free
	}
	used, own := s.inFlight[store.Receiver{Workspace: r.Workspace}], perReceiver
	if 2*used >= perWorkspace || 2*free <= inAll {
		own = 1
	}
	return min(free, perWorkspace-used, own-s.inFlight[r])
}

func (s *Sender) count(c *store.Callback, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range []store.Receiver{{}, {Workspace: c.Workspace}, {Workspace: c.Workspace, Connection: c.Connection}} {
		if s.inFlight[key] += change; s.inFlight[key] == 0 {
			delete(s.inFlight, key)
		}
	}
}
