package vectorstores

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"strconv"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var uuidForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

type qdrantPoints struct {
	qdrant.UnimplementedPointsServer

	s *QdrantServer
}

func (q qdrantPoints) CreateFieldIndex(_ context.Context, req *qdrant.CreateFieldIndexCollection) (*qdrant.PointsOperationResponse, error) {
	c, err := q.s.collection(req.GetCollectionName())
	if err != nil {
		return nil, err
	}
	if req.FieldType == nil || req.GetFieldType() != qdrant.FieldType_FieldTypeKeyword {
		return nil, notModelled("an index that is not of keywords")
	}
	return q.write(req.GetWait(), func() {
		c.indexes[req.GetFieldName()] = &qdrant.PayloadSchemaInfo{DataType: qdrant.PayloadSchemaType_Keyword, Params: req.GetFieldIndexParams()}
	}), nil
}

func (q qdrantPoints) Upsert(_ context.Context, req *qdrant.UpsertPoints) (*qdrant.PointsOperationResponse, error) {
	c, err := q.s.collection(req.GetCollectionName())
	if err != nil {
		return nil, err
	}
	if len(req.GetPoints()) == 0 {
		return nil, wrongInput("Empty update request")
	}
	written := map[string]record{}
	for _, point := range req.GetPoints() {
		r := record{vector: point.GetVectors().GetVector().GetDense().GetData(), fields: map[string][]string{}, raw: point}
		if r.id, err = pointID(point.GetId()); err != nil {
			return nil, err
		}
		if err := c.fits(r.vector); err != nil {
			return nil, err
		}
		for field, v := range point.GetPayload() {
			for _, item := range append([]*qdrant.Value{v}, v.GetListValue().GetValues()...) {
				if text, ok := item.GetKind().(*qdrant.Value_StringValue); ok {
					r.fields[field] = append(r.fields[field], text.StringValue)
				}
			}
		}
		written[r.id] = r
	}
	return q.write(req.GetWait(), func() { maps.Copy(c.points, written) }), nil
}

func (q qdrantPoints) Delete(_ context.Context, req *qdrant.DeletePoints) (*qdrant.PointsOperationResponse, error) {
	c, err := q.s.collection(req.GetCollectionName())
	if err != nil {
		return nil, err
	}
	if filter := req.GetPoints().GetFilter(); filter != nil {
		conditions, err := c.conditions(filter)
		if err != nil {
			return nil, err
		}
		return q.write(req.GetWait(), func() {
			maps.DeleteFunc(c.points, func(_ string, r record) bool { return r.meets(conditions) })
		}), nil
	}
	doomed := map[string]bool{}
	for _, id := range req.GetPoints().GetPoints().GetIds() {
		key, err := pointID(id)
		if err != nil {
			return nil, err
		}
		doomed[key] = true
	}
	if len(doomed) == 0 {
		return nil, wrongInput("Empty update request")
	}
	return q.write(req.GetWait(), func() { maps.DeleteFunc(c.points, func(id string, _ record) bool { return doomed[id] }) }), nil
}

func (q qdrantPoints) Query(_ context.Context, req *qdrant.QueryPoints) (*qdrant.QueryResponse, error) {
	c, err := q.s.collection(req.GetCollectionName())
	if err != nil {
		return nil, err
	}
	vector := req.GetQuery().GetNearest().GetDense().GetData()
	conditions, err := c.conditions(req.GetFilter())
	if err = cmp.Or(err, c.fits(vector)); err != nil {
		return nil, err
	}
	if req.Limit != nil && req.GetLimit() == 0 {
		return nil, wrongInput("limit must be 1 or larger")
	}
	if c.vectors.GetParams().GetDistance() != qdrant.Distance_Cosine {
		return nil, notModelled("a distance other than cosine")
	}
	resp := &qdrant.QueryResponse{}
	for _, m := range nearest(c.points, vector, conditions, int(cmp.Or(req.GetLimit(), 10))) {
		point := m.raw.(*qdrant.PointStruct)
		scored := &qdrant.ScoredPoint{Id: point.GetId(), Score: m.score, Payload: map[string]*qdrant.Value{}}
		if req.GetWithPayload().GetEnable() {
			maps.Copy(scored.Payload, point.GetPayload())
		}
		for _, field := range req.GetWithPayload().GetInclude().GetFields() {
			if v := point.GetPayload()[field]; v != nil {
				scored.Payload[field] = v
			}
		}
		resp.Result = append(resp.Result, scored)
	}
	return resp, nil
}

func (q qdrantPoints) write(wait bool, apply func()) *qdrant.PointsOperationResponse {
	outcome := qdrant.UpdateStatus_Completed
	switch {
	case !wait:
		outcome = qdrant.UpdateStatus_Acknowledged
	case q.s.stalled:
		outcome = qdrant.UpdateStatus_WaitTimeout
	default:
		apply()
	}
	return &qdrant.PointsOperationResponse{Result: &qdrant.UpdateResult{Status: outcome}}
}

func (c *qdrantCollection) fits(vector []float32) error {
	if size := c.vectors.GetParams().GetSize(); uint64(len(vector)) != size {
		return wrongInput("Vector dimension error: expected dim: %d, got %d", size, len(vector))
	}
	return nil
}

func (c *qdrantCollection) conditions(filter *qdrant.Filter) ([]condition, error) {
	if len(filter.GetShould())+len(filter.GetMustNot()) > 0 {
		return nil, notModelled("should or must_not")
	}
	var conditions []condition
	for _, must := range filter.GetMust() {
		field := must.GetField()
		if c.indexes[field.GetKey()] == nil {
			return nil, status.Errorf(codes.InvalidArgument, "Bad request: Index required but not found for %q", field.GetKey())
		}
		switch m := field.GetMatch().GetMatchValue().(type) {
		case *qdrant.Match_Keyword:
			conditions = append(conditions, condition{field.GetKey(), []string{m.Keyword}})
		case *qdrant.Match_Keywords:
			conditions = append(conditions, condition{field.GetKey(), m.Keywords.GetStrings()})
		default:
			return nil, notModelled("a match that is not of keywords")
		}
	}
	return conditions, nil
}

func pointID(id *qdrant.PointId) (string, error) {
	if number, ok := id.GetPointIdOptions().(*qdrant.PointId_Num); ok {
		return strconv.FormatUint(number.Num, 10), nil
	}
	if !uuidForm.MatchString(id.GetUuid()) {
		return "", status.Errorf(codes.InvalidArgument, "Unable to parse UUID: %s", id.GetUuid())
	}
	return id.GetUuid(), nil
}

func notModelled(what string) error {
	return status.Errorf(codes.Unimplemented, "the fake does not model %s", what)
}
