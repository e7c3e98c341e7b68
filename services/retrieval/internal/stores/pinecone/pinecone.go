// Package pinecone keeps vectors in a Pinecone index, over REST.
//
// The connection's address is the index's own host, since the secret may go to one origin alone and
// indexes are made at another. Each knowledge base has a namespace, which its first write makes.
package pinecone

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	apiVersion   = "2025-04"
	batchRecords = 1000
	batchBytes   = 1_990_000 // 2 MB, less the rest of the request
)

// Service is what Pinecone accepts.
var Service = remote.Service{
	Name:           "Pinecone",
	MostDimensions: 20_000,
	Collections:    regexp.MustCompile(`^[\w-][\w.-]{0,199}$`),
	CollectionRule: "up to 200 ASCII letters, digits, dots, hyphens and underscores, with no dot first",
}

// Backend is a remote.Backend.
type Backend struct{ REST remote.REST }

// Prepare checks the index.
func (b Backend) Prepare(ctx context.Context, at remote.Place, _ bool) error {
	var index struct {
		Dimension int    `json:"dimension"`
		Metric    string `json:"metric"`
	}
	if _, err := b.post(ctx, "describe_index_stats", remote.Object{}, &index); remote.Code(err) == codes.NotFound {
		return fmt.Errorf("base_url must be the host of an index: %w", err)
	} else if err != nil {
		return err
	}
	// The dot product of unit vectors is their cosine.
	if index.Metric != "cosine" && index.Metric != "dotproduct" {
		return remote.Mismatch(fmt.Sprintf("is in an index with the metric %q, and needs cosine or dotproduct", index.Metric))
	}
	return at.CheckDimensions(index.Dimension)
}

// Upsert returns when queries show the points.
func (b Backend) Upsert(ctx context.Context, at remote.Place, points []vectors.Point) error {
	var last uint64
	err := remote.Batches(points, batchRecords, batchBytes, record, func(batch []jsontext.Value) (err error) {
		last, err = b.write(ctx, at, "vectors/upsert", remote.Object{"vectors": batch})
		return err
	})
	if err != nil {
		return err
	}
	return b.await(ctx, at, last, false)
}

// Delete returns when queries no longer show the points.
func (b Backend) Delete(ctx context.Context, at remote.Place, ids []string) error {
	var requests []remote.Object
	for batch := range slices.Chunk(ids, batchRecords) {
		requests = append(requests, remote.Object{"ids": batch})
	}
	return b.remove(ctx, at, requests...)
}

// Drop empties the namespace.
func (b Backend) Drop(ctx context.Context, at remote.Place) error {
	return b.remove(ctx, at, remote.Object{"deleteAll": true})
}

// Search queries the namespace.
func (b Backend) Search(ctx context.Context, at remote.Place, query vectors.Query) ([]vectors.Match, error) {
	matches, _, err := b.query(ctx, at, query)
	return matches, err
}

func (b Backend) remove(ctx context.Context, at remote.Place, requests ...remote.Object) (err error) {
	var last uint64
	for _, request := range requests {
		if last, err = b.write(ctx, at, "vectors/delete", request); remote.Code(err) == codes.NotFound {
			return nil // Nothing was ever written to the namespace.
		} else if err != nil {
			return err
		}
	}
	return b.await(ctx, at, last, true)
}

// write returns the write's sequence number, or 0 from a pod-based index, which has none.
func (b Backend) write(ctx context.Context, at remote.Place, path string, request remote.Object) (uint64, error) {
	request["namespace"] = namespace(at)
	header, err := b.post(ctx, path, request, &struct{}{})
	return sequence(header, "X-Pinecone-Request-Lsn"), err
}

// await returns when queries reflect the write with this number. An empty namespace may report none.
func (b Backend) await(ctx context.Context, at remote.Place, write uint64, removal bool) error {
	probe := vectors.Query{Vector: make([]float32, at.Dimensions), Limit: 1}
	probe.Vector[0] = 1
	return remote.Await(ctx, "the write to be indexed", func() (bool, error) {
		matches, indexed, err := b.query(ctx, at, probe)
		return indexed >= write || removal && len(matches) == 0, err
	})
}

func (b Backend) query(ctx context.Context, at remote.Place, query vectors.Query) (matches []vectors.Match, indexed uint64, err error) {
	request := remote.Object{"namespace": namespace(at), "vector": query.Vector, "topK": query.Limit}
	if len(query.Tags) > 0 {
		all := make([]remote.Object, len(query.Tags))
		for i, tag := range query.Tags {
			all[i] = remote.Object{"tags": remote.Object{"$in": []string{tag}}}
		}
		request["filter"] = remote.Object{"$and": all}
	}
	var reply struct {
		Matches []struct {
			ID    string  `json:"id"`
			Score float32 `json:"score"`
		} `json:"matches"`
	}
	header, err := b.post(ctx, "query", request, &reply)
	for _, match := range reply.Matches {
		matches = append(matches, vectors.Match(match))
	}
	return matches, sequence(header, "X-Pinecone-Max-Indexed-Lsn"), err
}

func (b Backend) post(ctx context.Context, path string, request, reply any) (header http.Header, err error) {
	err = remote.Retry(ctx, func(ctx context.Context) error {
		header, err = b.REST.Post(ctx, path, http.Header{"X-Pinecone-Api-Version": {apiVersion}}, request, reply)
		return err
	})
	return header, err
}

func record(point vectors.Point) remote.Object {
	r := remote.Object{"id": point.ID, "values": point.Vector}
	if len(point.Tags) > 0 {
		r["metadata"] = remote.Object{"tags": point.Tags}
	}
	return r
}

func namespace(at remote.Place) string { return at.Collection + "-" + at.Scope }

func sequence(header http.Header, name string) uint64 {
	number, _ := strconv.ParseUint(header.Get(name), 10, 64)
	return number
}
