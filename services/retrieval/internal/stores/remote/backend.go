// Package remote is what the outside vector stores share: collections that are made and
// checked on first use, scopes, retries, batches, and errors without the connection's secret.
package remote

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// Backend speaks to one kind of service. Its errors need no redaction.
// Any method may return ErrMissing, after which Prepare is called again.
type Backend interface {
	// Prepare makes the collection ready for use. It makes a missing one only if create is set,
	// and returns a Mismatch if the one that is there cannot hold the place's vectors.
	Prepare(ctx context.Context, at Place, create bool) error
	Upsert(ctx context.Context, at Place, points []vectors.Point) error
	Delete(ctx context.Context, at Place, ids []string) error
	// Search scores by cosine similarity, and may return its matches in any order.
	Search(ctx context.Context, at Place, query vectors.Query) ([]vectors.Match, error)
	Drop(ctx context.Context, at Place) error
}

// Place is where one knowledge base's points lie.
type Place struct {
	Collection string
	// Scope is 32 hex digits that stand for the workspace and the knowledge base.
	Scope      string
	Dimensions int
}

// Service is what a kind of service accepts.
type Service struct {
	Name           string
	MostDimensions int
	// Collections matches the names of collections, and CollectionRule says the same in words.
	Collections    *regexp.Regexp
	CollectionRule string
}

// ErrMissing says that the collection is not there, or no longer ready.
var ErrMissing = errors.New("the collection is missing")

// Mismatch says what is wrong with a collection, in words that follow its name.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

// CheckDimensions returns a Mismatch unless the place's vectors have the collection's length.
func (p Place) CheckDimensions(collection int) error {
	if collection != p.Dimensions {
		return Mismatch(fmt.Sprintf("holds vectors of %d dimensions, and the embedding model gives %d", collection, p.Dimensions))
	}
	return nil
}

// Refusal is a service's answer that it did not do what was asked.
type Refusal struct {
	// Code is Unavailable or ResourceExhausted if the same request may succeed later.
	Code    codes.Code
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a Refusal with a formatted message.
func Refuse(code codes.Code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Code returns the code of the Refusal in err, or Unknown.
func Code(err error) codes.Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return codes.Unknown
}
