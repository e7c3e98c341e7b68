package vectorstores

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

func (s *PineconeServer) upsert(header http.Header, r *http.Request) (any, error) {
	var req struct {
		Namespace string `json:"namespace"`
		Vectors   []struct {
			ID       string    `json:"id"`
			Values   []float32 `json:"values"`
			Metadata object    `json:"metadata"`
		} `json:"vectors"`
	}
	if err := decode(r, 2_000_000, &req); err != nil {
		return nil, err
	}
	if len(req.Vectors) < 1 || len(req.Vectors) > 1000 {
		return nil, fmt.Errorf("an upsert takes 1 to 1000 records, not %d", len(req.Vectors))
	}
	written := map[string]record{}
	for _, v := range req.Vectors {
		if !pineconeName.MatchString(v.ID) || !pineconeName.MatchString(req.Namespace) {
			return nil, errors.New("an id and a namespace must be 1 to 512 ASCII characters")
		}
		if !slices.ContainsFunc(v.Values, func(x float32) bool { return x != 0 }) {
			return nil, errors.New("dense vectors must contain at least one non-zero value")
		}
		fields, err := pineconeMetadata(v.Metadata)
		if err = cmp.Or(err, s.fits(v.Values)); err != nil {
			return nil, err
		}
		written[v.ID] = record{id: v.ID, vector: v.Values, fields: fields, raw: v.Metadata}
	}
	if s.namespaces[req.Namespace] == nil {
		s.namespaces[req.Namespace] = &pineconeNamespace{records: map[string]record{}}
	}
	n := s.namespaces[req.Namespace]
	n.log(header, func() { maps.Copy(n.records, written) })
	return object{"upsertedCount": len(req.Vectors)}, nil
}

func (s *PineconeServer) delete(header http.Header, r *http.Request) (any, error) {
	var req struct {
		Namespace string   `json:"namespace"`
		IDs       []string `json:"ids"`
		All       bool     `json:"deleteAll"`
		Filter    object   `json:"filter"`
	}
	if err := decode(r, 2_000_000, &req); err != nil {
		return nil, err
	}
	conditions, err := pineconeFilter(req.Filter)
	byID, byFilter := len(req.IDs) > 0, len(conditions) > 0
	n := s.namespaces[req.Namespace]
	switch {
	case err != nil:
		return nil, err
	case len(req.IDs) > 1000 || req.All == (byID || byFilter) || byID && byFilter:
		return nil, errors.New("a delete takes one of: 1 to 1000 ids, a filter, deleteAll")
	case n == nil:
		return nil, errNoNamespace
	}
	n.log(header, func() {
		maps.DeleteFunc(n.records, func(id string, r record) bool { return slices.Contains(req.IDs, id) || !byID && r.meets(conditions) })
	})
	return object{}, nil
}

func (s *PineconeServer) query(header http.Header, r *http.Request) (any, error) {
	var req struct {
		Namespace       string    `json:"namespace"`
		Vector          []float32 `json:"vector"`
		TopK            int       `json:"topK"`
		Filter          object    `json:"filter"`
		IncludeMetadata bool      `json:"includeMetadata"`
	}
	if err := decode(r, 2_000_000, &req); err != nil {
		return nil, err
	}
	if req.TopK < 1 || req.TopK > 10_000 {
		return nil, errors.New("topK must be from 1 to 10000")
	}
	conditions, err := pineconeFilter(req.Filter)
	if err = cmp.Or(err, s.fits(req.Vector)); err != nil {
		return nil, err
	}
	var matches []object
	if n := s.namespaces[req.Namespace]; n != nil {
		defer n.indexOne()
		if n.indexed > 0 {
			header.Set("X-Pinecone-Max-Indexed-Lsn", strconv.Itoa(n.indexed))
		}
		for _, m := range nearest(n.records, req.Vector, conditions, req.TopK) {
			found := object{"id": m.id, "score": m.score, "values": []any{}}
			if req.IncludeMetadata {
				found["metadata"] = m.raw
			}
			matches = append(matches, found)
		}
	}
	if encoded, _ := json.Marshal(matches); len(encoded) > 4_000_000 {
		return nil, errors.New("the result is larger than 4 MB")
	}
	return object{"matches": matches, "namespace": req.Namespace}, nil
}

func (s *PineconeServer) fits(vector []float32) error {
	if len(vector) != s.dimensions {
		return fmt.Errorf("vector dimension %d does not match the dimension of the index %d", len(vector), s.dimensions)
	}
	return nil
}

func pineconeMetadata(metadata object) (map[string][]string, error) {
	if encoded, _ := json.Marshal(metadata); len(encoded) > 40<<10 {
		return nil, fmt.Errorf("metadata size is %d bytes, which exceeds the limit of 40960 bytes per vector", len(encoded))
	}
	fields := map[string][]string{}
	for key, v := range metadata {
		var ok bool
		switch v.(type) {
		case bool, float64:
			ok = true
		default:
			fields[key], ok = texts(v)
		}
		if !ok || strings.HasPrefix(key, "$") {
			return nil, fmt.Errorf("metadata %q must be a string, number, boolean or list of strings, under a key without a leading $", key)
		}
	}
	return fields, nil
}

// pineconeFilter reads $and, $eq and $in, over strings.
func pineconeFilter(filter object) ([]condition, error) {
	var conditions []condition
	for key, v := range filter {
		if parts, _ := v.([]any); key == "$and" && len(parts) > 0 {
			for _, part := range parts {
				inner, _ := part.(object)
				more, err := pineconeFilter(inner)
				if err != nil || len(more) == 0 {
					return nil, cmp.Or(err, errors.New("$and takes a list of filters"))
				}
				conditions = append(conditions, more...)
			}
			continue
		}
		test, _ := v.(object)
		operand := test["$in"]
		if _, isList := operand.([]any); !isList {
			operand = []any{test["$eq"]}
		}
		values, ok := texts(operand)
		if !ok || len(test) != 1 || len(values) < 1 || len(values) > 10_000 || strings.HasPrefix(key, "$") {
			return nil, fmt.Errorf("illegal condition for field %s", key)
		}
		conditions = append(conditions, condition{key, values})
	}
	return conditions, nil
}
