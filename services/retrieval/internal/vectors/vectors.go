// Package vectors says what a vector store must do.
//
// A store holds only vectors. Documents and chunks live in SQL, which alone says which points count: the service
// upserts a document's points under ids that were never used before, commits the document, and then deletes the points
// that it replaced. It ignores every match that SQL does not know. A store therefore needs no transaction, and a
// replacement that fails or crashes half-way leaves the old document whole.
package vectors

import "context"

// MostMatches is the largest Query.Limit.
const MostMatches = 4000

// Store keeps vectors. No call reads or changes anything outside its scope, even where scopes share a collection.
// A write is visible to searches once it has returned. Goroutines share a store.
//
// An error that users should read is a *fault.Error, without the connection's secret.
type Store interface {
	// Upsert stores any number of points, making the collection if it is missing. After an error, some may be stored.
	Upsert(ctx context.Context, scope Scope, points []Point) error
	// Delete removes any number of points. Unknown ids and a missing collection are no error.
	Delete(ctx context.Context, scope Scope, ids []string) error
	// Search returns the nearest points, best first. A missing collection has none.
	Search(ctx context.Context, scope Scope, query Query) ([]Match, error)
	// Drop removes all of the scope's points. A missing collection is no error.
	Drop(ctx context.Context, scope Scope) error
}

// Scope is one knowledge base of one workspace.
type Scope struct {
	Workspace string
	// KnowledgeBase is an id of ASCII letters and digits, not the name: one that is deleted and made again gets another.
	KnowledgeBase string
	// Dimensions is the length of each of its vectors.
	Dimensions int
}

// Point is the vector of one chunk.
type Point struct {
	// ID is a UUID in lower case, with hyphens.
	ID string
	// Vector has length 1 as a Euclidean norm.
	Vector []float32
	// Tags stands for the chunk's metadata: for each key, 32 hex digits that digest the key and its value. Every store
	// thus compares JSON in the same way, and none sees a user's text. There are at most MostTags, and may be none.
	Tags []string
}

// MostTags is the most tags on a point or in a query.
const MostTags = 256

// Query asks for the points nearest to a vector.
type Query struct {
	// Vector has length 1 as a Euclidean norm.
	Vector []float32
	// Tags keeps only the points that have all of them. It applies before Limit.
	Tags []string
	// Limit is from 1 to MostMatches.
	Limit int
}

// Match is a point that a search found.
type Match struct {
	ID string
	// Score is the cosine similarity, from -1 to 1.
	Score float32
}
