package query

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// A database stays on the shelf for shelfLife after its last use, and all of them take at most shelfBytes.
	shelfLife  = 2 * time.Minute
	shelfBytes = 256 << 20
	// leastShelved is what a small database counts for, which bounds their number.
	leastShelved = 1 << 20
)

// loads bounds the databases being built, each of which takes many times the size of its files for a moment.
var loads = make(chan struct{}, 2)

// Shelf keeps the private databases that were used last, so that the next question about a file need not read it again.
// Its zero value is ready for concurrent use.
type Shelf struct {
	mu sync.Mutex
	// kept has the one used last at its end.
	kept []*shelved
}

type shelved struct {
	key    string
	db     *Database
	expiry *time.Timer
}

// Get returns the database that is kept under a key, or else loads and keeps it. The key must stand for all that load reads.
func (s *Shelf) Get(ctx context.Context, key string, load func() (*Database, error)) (*Database, error) {
	if db := s.keep(key, nil); db != nil {
		return db, nil
	}
	select {
	case loads <- struct{}{}:
		defer func() { <-loads }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if db := s.keep(key, nil); db != nil { // It may have been loaded during the wait.
		return db, nil
	}
	db, err := load()
	if err != nil {
		return nil, err
	}
	return s.keep(key, db), nil
}

// keep makes the key's database the one used last, and returns it. If there is none, db takes that place unless it is nil.
func (s *Shelf) keep(key string, db *Database) *Database {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.kept, func(e *shelved) bool { return e.key == key }); at >= 0 {
		db = s.kept[at].db
		s.drop(s.kept[at])
	}
	if db == nil || db.bytes > shelfBytes {
		return db
	}
	entry := &shelved{key: key, db: db}
	s.kept, entry.expiry = append(s.kept, entry), time.AfterFunc(shelfLife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drop(entry)
	})
	room := shelfBytes
	for _, e := range slices.Backward(slices.Clone(s.kept)) {
		if room -= max(e.db.bytes, leastShelved); room < 0 {
			s.drop(e)
		}
	}
	return db
}

func (s *Shelf) drop(entry *shelved) {
	entry.expiry.Stop()
	s.kept = slices.DeleteFunc(s.kept, func(e *shelved) bool { return e == entry })
}
