package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// The reasons of a store's faults, beside those of the egress package.
const (
	ReasonMismatch    = "COLLECTION_MISMATCH"
	ReasonCollection  = "INVALID_COLLECTION"
	ReasonRefused     = "VECTOR_STORE_REFUSED"
	ReasonUnavailable = "VECTOR_STORE_UNAVAILABLE"
)

const longestMessage = 500

// Store makes a vectors.Store of a backend.
type Store struct {
	Backend Backend
	Service Service
	Conn    *connection.Connection
	// Collection may be empty, for a collection that is named after its dimensions.
	Collection string
	// Prepared remembers, between stores, which collections have been checked.
	Prepared *lru.Cache[string, struct{}]
}

// CheckName refuses a collection whose name the service does not accept.
func (s *Store) CheckName() error {
	if s.Collection != "" && !s.Service.Collections.MatchString(s.Collection) {
		return fault.Refused(ReasonCollection, "store.collection %s: %s needs %s", fault.Quote(s.Collection), s.Service.Name, s.Service.CollectionRule)
	}
	return nil
}

// Upsert implements vectors.Store.
func (s *Store) Upsert(ctx context.Context, scope vectors.Scope, points []vectors.Point) error {
	if len(points) == 0 {
		return nil
	}
	if scope.Dimensions > s.Service.MostDimensions {
		return fault.Refused(ReasonMismatch, "%s holds vectors of up to %d dimensions, and the embedding model gives %d",
			s.Service.Name, s.Service.MostDimensions, scope.Dimensions)
	}
	return s.explain(ctx, scope, s.use(ctx, scope, true, func(at Place) error { return s.Backend.Upsert(ctx, at, points) }))
}

// Search implements vectors.Store.
func (s *Store) Search(ctx context.Context, scope vectors.Scope, query vectors.Query) ([]vectors.Match, error) {
	var matches []vectors.Match
	err := s.use(ctx, scope, false, func(at Place) (err error) {
		matches, err = s.Backend.Search(ctx, at, query)
		return err
	})
	if err != nil {
		return nil, s.explain(ctx, scope, err)
	}
	for i := range matches {
		matches[i].Score = max(-1, min(1, matches[i].Score)) // Rounding can pass the ends of the scale.
	}
	slices.SortFunc(matches, func(a, b vectors.Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return matches[:min(len(matches), query.Limit)], nil
}

// Delete implements vectors.Store.
func (s *Store) Delete(ctx context.Context, scope vectors.Scope, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return s.remove(ctx, scope, func(at Place) error { return s.Backend.Delete(ctx, at, ids) })
}

// Drop implements vectors.Store.
func (s *Store) Drop(ctx context.Context, scope vectors.Scope) error {
	return s.remove(ctx, scope, func(at Place) error { return s.Backend.Drop(ctx, at) })
}

// remove succeeds on a collection that does not fit, which cannot hold any of the scope's points.
func (s *Store) remove(ctx context.Context, scope vectors.Scope, do func(Place) error) error {
	err := s.use(ctx, scope, false, do)
	if _, unfit := errors.AsType[Mismatch](err); unfit {
		return nil
	}
	return s.explain(ctx, scope, err)
}

// use calls do on a prepared collection. It does nothing if the collection is missing and create is not set.
func (s *Store) use(ctx context.Context, scope vectors.Scope, create bool, do func(Place) error) error {
	at := s.place(scope)
	key := fmt.Sprintf("%q", []string{scope.Workspace, s.Conn.Name, s.Conn.Type, s.Conn.BaseURL.String(), at.Collection, fmt.Sprint(at.Dimensions)})
	if _, prepared := s.Prepared.Get(key); prepared {
		err := do(at)
		if err != nil {
			s.Prepared.Remove(key) // The collection may have been dropped or replaced.
		}
		if !errors.Is(err, ErrMissing) {
			return err
		}
	}
	if err := s.Backend.Prepare(ctx, at, create); errors.Is(err, ErrMissing) && !create {
		return nil
	} else if err != nil {
		return err
	}
	s.Prepared.Add(key, struct{}{})
	return do(at)
}

func (s *Store) place(scope vectors.Scope) Place {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(scope.Workspace), scope.Workspace, scope.KnowledgeBase))
	return Place{
		Collection: cmp.Or(s.Collection, fmt.Sprintf("headrace_%d", scope.Dimensions)),
		Scope:      hex.EncodeToString(digest[:16]),
		Dimensions: scope.Dimensions,
	}
}

// explain turns a backend's error into a fault that names the connection.
func (s *Store) explain(ctx context.Context, scope vectors.Scope, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code, reason, text := codes.FailedPrecondition, ReasonRefused, err.Error()
	if known, ok := errors.AsType[*fault.Error](err); ok {
		code, reason, text = known.Code, known.Reason, known.Message
	} else if mismatch, ok := errors.AsType[Mismatch](err); ok {
		reason, text = ReasonMismatch, fmt.Sprintf("the collection %s %s", fault.Quote(s.place(scope).Collection), mismatch)
	} else if passing(err) {
		code, reason = Code(err), ReasonUnavailable
	}
	return fault.New(code, reason, "%s at connection %s: %s", s.Service.Name, fault.Quote(s.Conn.Name), fault.Clip(s.Conn.Redact(text), longestMessage))
}
