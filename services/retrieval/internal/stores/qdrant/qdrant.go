// Package qdrant keeps vectors in Qdrant, through the gRPC stubs of its Go client.
package qdrant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// The fields of a point's payload.
const (
	idField    = "headrace_id"
	scopeField = "headrace_scope"
	tagsField  = "headrace_tags"
)

const (
	batchPoints  = 1000
	batchBytes   = 16 << 20 // Qdrant takes 32 MB.
	payloadBytes = 256 + 40*vectors.MostTags
)

// Service is what Qdrant accepts.
var Service = remote.Service{
	Name:           "Qdrant",
	MostDimensions: 65_536,
	Collections:    regexp.MustCompile(`^[\w-][\w.-]{0,254}$`),
	CollectionRule: "up to 255 ASCII letters, digits, dots, hyphens and underscores, with no dot first",
}

// Backend is a remote.Backend.
type Backend struct {
	collections pb.CollectionsClient
	points      pb.PointsClient
}

// New returns the backend at conn. It dials on first use.
func New(channels *Channels, conn *connection.Connection) Backend {
	through := caller{channels: channels, conn: conn}
	return Backend{collections: pb.NewCollectionsClient(through), points: pb.NewPointsClient(through)}
}

// Prepare makes the collection, and the indexes without which strict mode refuses a filter.
func (b Backend) Prepare(ctx context.Context, at remote.Place, create bool) error {
	which := &pb.GetCollectionInfoRequest{CollectionName: at.Collection}
	info, err := b.collections.Get(ctx, which)
	if errors.Is(err, remote.ErrMissing) && create {
		_, failure := b.collections.Create(ctx, &pb.CreateCollection{
			CollectionName: at.Collection,
			VectorsConfig:  pb.NewVectorsConfig(&pb.VectorParams{Size: uint64(at.Dimensions), Distance: pb.Distance_Cosine}),
			// Every search is within a scope, so each gets a graph and the whole collection none.
			HnswConfig: &pb.HnswConfigDiff{M: new(uint64(0)), PayloadM: new(uint64(16))},
		})
		if info, err = b.collections.Get(ctx, which); err != nil { // Another may have made it first.
			err = cmp.Or(failure, err)
		}
	}
	if err != nil {
		return err
	}
	params := info.GetResult().GetConfig().GetParams().GetVectorsConfig().GetParams()
	if params.GetDistance() != pb.Distance_Cosine {
		return remote.Mismatch("must have one unnamed vector with the distance Cosine")
	}
	if err := at.CheckDimensions(int(params.GetSize())); err != nil {
		return err
	}
	for _, field := range []string{scopeField, tagsField} {
		if info.GetResult().GetPayloadSchema()[field] != nil {
			continue
		}
		err := applied(b.points.CreateFieldIndex(ctx, &pb.CreateFieldIndexCollection{
			CollectionName: at.Collection, Wait: new(true), FieldName: field, FieldType: pb.FieldType_FieldTypeKeyword.Enum(),
			FieldIndexParams: pb.NewPayloadIndexParamsKeyword(&pb.KeywordIndexParams{IsTenant: new(field == scopeField)}),
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// Upsert returns when the points have been applied.
func (b Backend) Upsert(ctx context.Context, at remote.Place, points []vectors.Point) error {
	for batch := range slices.Chunk(points, min(batchPoints, batchBytes/(4*at.Dimensions+payloadBytes))) {
		request := &pb.UpsertPoints{CollectionName: at.Collection, Wait: new(true)}
		for _, point := range batch {
			tags := &pb.ListValue{}
			for _, tag := range point.Tags {
				tags.Values = append(tags.Values, pb.NewValueString(tag))
			}
			request.Points = append(request.Points, &pb.PointStruct{
				Id:      pointID(at, point.ID),
				Vectors: pb.NewVectorsDense(point.Vector),
				Payload: map[string]*pb.Value{idField: pb.NewValueString(point.ID), scopeField: pb.NewValueString(at.Scope), tagsField: pb.NewValueList(tags)},
			})
		}
		if err := applied(b.points.Upsert(ctx, request)); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes points by their ids.
func (b Backend) Delete(ctx context.Context, at remote.Place, ids []string) error {
	for batch := range slices.Chunk(ids, batchPoints) {
		doomed := make([]*pb.PointId, len(batch))
		for i, id := range batch {
			doomed[i] = pointID(at, id)
		}
		if err := b.remove(ctx, at, pb.NewPointsSelectorIDs(doomed)); err != nil {
			return err
		}
	}
	return nil
}

// Drop removes the scope's points.
func (b Backend) Drop(ctx context.Context, at remote.Place) error {
	return b.remove(ctx, at, pb.NewPointsSelectorFilter(filter(at, nil)))
}

// Search queries the scope's points.
func (b Backend) Search(ctx context.Context, at remote.Place, query vectors.Query) ([]vectors.Match, error) {
	reply, err := b.points.Query(ctx, &pb.QueryPoints{
		CollectionName: at.Collection, Query: pb.NewQueryDense(query.Vector), Filter: filter(at, query.Tags),
		Limit: new(uint64(query.Limit)), WithPayload: pb.NewWithPayloadInclude(idField),
	})
	matches := make([]vectors.Match, len(reply.GetResult()))
	for i, point := range reply.GetResult() {
		matches[i] = vectors.Match{ID: point.GetPayload()[idField].GetStringValue(), Score: point.GetScore()}
	}
	return matches, err
}

func (b Backend) remove(ctx context.Context, at remote.Place, points *pb.PointsSelector) error {
	return applied(b.points.Delete(ctx, &pb.DeletePoints{CollectionName: at.Collection, Wait: new(true), Points: points}))
}

func applied(reply *pb.PointsOperationResponse, err error) error {
	if outcome := reply.GetResult().GetStatus(); err == nil && outcome != pb.UpdateStatus_Completed {
		return remote.Refuse(codes.Unavailable, "the write was not applied in time (status %s)", outcome)
	}
	return err
}

func filter(at remote.Place, tags []string) *pb.Filter {
	must := []*pb.Condition{pb.NewMatchKeyword(scopeField, at.Scope)}
	for _, tag := range tags {
		must = append(must, pb.NewMatchKeyword(tagsField, tag))
	}
	return &pb.Filter{Must: must}
}

// pointID is a UUID that depends on the scope too, so that no scope can overwrite or delete another's point.
func pointID(at remote.Place, id string) *pb.PointId {
	sum := sha256.Sum256([]byte(at.Scope + id))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80 // Version 8, and the standard variant.
	return pb.NewIDUUID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}
