// Package milvus keeps vectors in Milvus, over version 2 of its REST API.
package milvus

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	batchRows  = 1000
	batchBytes = 16 << 20 // Milvus takes 64 MB.
)

// Milvus's own codes, which arrive under HTTP 200.
const (
	codeNotReady    = 1
	codeUnavailable = 2
	codeRateLimit   = 8
	codeNotFound    = 100
	codeNotLoaded   = 101
)

// Service is what Milvus accepts.
var Service = remote.Service{
	Name:           "Milvus",
	MostDimensions: 32_768,
	Collections:    regexp.MustCompile(`^[A-Za-z_]\w{0,254}$`),
	CollectionRule: "up to 255 ASCII letters, digits and underscores, with no digit first",
}

// Backend is a remote.Backend. A row's key is its scope and then its point's id.
type Backend struct{ REST remote.REST }

// Upsert never inserts, which would let a repeated request store a key twice.
func (b Backend) Upsert(ctx context.Context, at remote.Place, points []vectors.Point) error {
	row := func(point vectors.Point) remote.Object {
		return remote.Object{"id": at.Scope + point.ID, "scope": at.Scope, "tags": point.Tags, "vector": point.Vector}
	}
	return remote.Batches(points, batchRows, batchBytes, row, func(rows []jsontext.Value) error {
		return b.post(ctx, at, "entities/upsert", remote.Object{"data": rows}, nil)
	})
}

// Delete removes rows by their keys.
func (b Backend) Delete(ctx context.Context, at remote.Place, ids []string) error {
	for batch := range slices.Chunk(ids, batchRows) {
		keys := make([]string, len(batch))
		for i, id := range batch {
			keys[i] = strconv.Quote(at.Scope + id)
		}
		if err := b.post(ctx, at, "entities/delete", remote.Object{"filter": "id in [" + strings.Join(keys, ",") + "]"}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Drop removes the scope's rows.
func (b Backend) Drop(ctx context.Context, at remote.Place) error {
	return b.post(ctx, at, "entities/delete", remote.Object{"filter": filter(at, nil)}, nil)
}

// Search asks for Strong consistency, since the default lags behind writes.
func (b Backend) Search(ctx context.Context, at remote.Place, query vectors.Query) ([]vectors.Match, error) {
	var hits []struct {
		ID string `json:"id"`
		// Similarity is what Milvus calls the distance under the metric COSINE.
		Similarity float32 `json:"distance"`
	}
	err := b.post(ctx, at, "entities/search", remote.Object{
		"data": [][]float32{query.Vector}, "annsField": "vector", "filter": filter(at, query.Tags),
		"limit": query.Limit, "outputFields": []string{"id"}, "consistencyLevel": "Strong",
	}, &hits)
	var matches []vectors.Match
	for _, hit := range hits {
		if id, ours := strings.CutPrefix(hit.ID, at.Scope); ours {
			matches = append(matches, vectors.Match{ID: id, Score: hit.Similarity})
		}
	}
	return matches, err
}

func filter(at remote.Place, tags []string) string {
	clauses := []string{fmt.Sprintf("scope == %q", at.Scope)}
	for _, tag := range tags {
		clauses = append(clauses, fmt.Sprintf("array_contains(tags, %q)", tag))
	}
	return strings.Join(clauses, " and ")
}

// post sends a request about the place's collection, and reads the answer's data unless data is nil.
func (b Backend) post(ctx context.Context, at remote.Place, path string, request remote.Object, data any) error {
	request["collectionName"] = at.Collection
	return remote.Retry(ctx, func(ctx context.Context) error {
		var reply struct {
			Code    *int           `json:"code"`
			Message string         `json:"message"`
			Data    jsontext.Value `json:"data"`
		}
		if _, err := b.REST.Post(ctx, "v2/vectordb/"+path, nil, request, &reply); err != nil {
			return err
		}
		if reply.Code != nil && *reply.Code != 0 {
			return refusal(*reply.Code, reply.Message)
		}
		if reply.Code == nil || data != nil && json.Unmarshal(reply.Data, data) != nil {
			return fmt.Errorf("the answer to %s is not Milvus's; check base_url", path)
		}
		return nil
	})
}

func refusal(code int, message string) error {
	kind := codes.FailedPrecondition
	switch code {
	case codeNotFound, codeNotLoaded:
		return fmt.Errorf("%w: %s", remote.ErrMissing, message)
	case codeNotReady, codeUnavailable:
		kind = codes.Unavailable
	case codeRateLimit:
		kind = codes.ResourceExhausted
	}
	return remote.Refuse(kind, "code %d: %s", code, message)
}
