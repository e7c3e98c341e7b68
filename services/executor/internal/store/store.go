// Package store is the executor's tables, on SQLite or PostgreSQL, and its part of the blob store.
package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// largestInline is the largest value that a row holds itself.
const largestInline = 256 << 10

//go:embed migrations
var migrations embed.FS

// Store is safe for concurrent use, also by several processes.
type Store struct {
	db     sqldb.DB
	blobs  blob.Store
	limits limits.Limits
	// OnCallback, if set before the first commit, hears of each run that has committed a callback. It must not block.
	OnCallback func(runID string)
}

// Open brings the tables up to date.
func Open(ctx context.Context, db sqldb.DB, blobs blob.Store, lim limits.Limits) (*Store, error) {
	return &Store{db: db, blobs: blobs, limits: lim}, Schema().Migrate(ctx, db)
}

// Writers is how many commits are worth making at once.
func (s *Store) Writers() int { return s.db.Writers() }

// NewID returns an id that sorts by time and cannot be guessed.
func NewID() string {
	return strings.ToLower(ulid.MustNew(ulid.Now(), rand.Reader).String())
}

// idSlack is more than can lie between the time in a run's id and its row's. It lets a search by time use the indexes on ids.
const idSlack = time.Hour

// leastID sorts before every id that is made from a time on.
func leastID(from time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(min(uint64(max(from.UnixMilli(), 0)), ulid.MaxTime())) // It is in range.
	return strings.ToLower(id.String())
}

// IsID reports whether NewID could have made id. Only such an id may be part of a blob's key or a NATS subject.
func IsID(id string) bool {
	_, err := ulid.ParseStrict(id)
	return err == nil
}

// Keep returns JSON as a run's rows hold it: in place, or in the blob store if it is large.
func (s *Store) Keep(ctx context.Context, workspace, runID string, json []byte) (*journal.Payload, error) {
	if len(json) <= largestInline {
		return &journal.Payload{Json: json}, nil
	}
	sum := sha256.Sum256(json)
	key := workspace + "/runs/" + runID + "-" + hex.EncodeToString(sum[:])
	// A value often stands in a run several times: as its input, a step's output and its answer.
	if _, err := sqldb.One(ctx, s.db, sqldb.Column[string], `SELECT run_id FROM run_blobs WHERE blob_key = $1`, key); !errors.Is(err, sqldb.ErrNoRows) {
		return &journal.Payload{Blob: key}, err
	}
	return &journal.Payload{Blob: key}, s.put(ctx, key, bytes.NewReader(json), func() []sqldb.Statement {
		return []sqldb.Statement{{
			Query: `INSERT INTO run_blobs (blob_key, run_id, check_at) VALUES ($1, $2, {now} + $3) ON CONFLICT DO NOTHING`,
			Args:  []any{key, runID, grace.Microseconds()},
		}}
	})
}

// Fetch undoes Keep. A nil payload is no bytes.
func (s *Store) Fetch(ctx context.Context, payload *journal.Payload) ([]byte, error) {
	if payload.GetBlob() == "" {
		return payload.GetJson(), nil
	}
	content, err := s.blobs.Get(ctx, payload.GetBlob())
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// SaveBundle stores the bundle of a flow. It is kept for a day, and then for as long as a run has it.
func (s *Store) SaveBundle(ctx context.Context, workspace, digest, flow string, bundle []byte) error {
	_, err := s.db.Exec(ctx, `INSERT INTO bundles (workspace, digest, flow, bundle, check_at) VALUES ($1, $2, $3, $4, {now} + $5)
		ON CONFLICT (workspace, digest) DO UPDATE SET check_at = excluded.check_at`, workspace, digest, flow, bundle, grace.Microseconds())
	return err
}

// Bundle returns what SaveBundle stored.
func (s *Store) Bundle(ctx context.Context, workspace, digest string) ([]byte, error) {
	return sqldb.One(ctx, s.db, sqldb.Column[[]byte], `SELECT bundle FROM bundles WHERE workspace = $1 AND digest = $2`, workspace, digest)
}

// Timestamp is a time of a row as the API gives it: nil for 0.
func Timestamp(micros int64) *timestamppb.Timestamp {
	if micros == 0 {
		return nil
	}
	return timestamppb.New(time.UnixMicro(micros))
}

// encoder marshals messages and keeps the first error.
type encoder struct{ err error }

func (e *encoder) bytes(m proto.Message) []byte {
	data, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, m)
	if e.err == nil {
		e.err = err
	}
	return data
}
