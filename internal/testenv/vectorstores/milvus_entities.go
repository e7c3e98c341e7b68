package vectorstores

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

var (
	milvusEquals   = regexp.MustCompile(`^(\w+) == ("[\w-]*")$`)
	milvusIn       = regexp.MustCompile(`^(\w+) in (\[.+\])$`)
	milvusContains = regexp.MustCompile(`^array_contains\((\w+), ("[\w-]*")\)$`)

	errNotLoaded = milvusError{101, "collection not loaded"}
)

func (c *milvusCollection) upsert(req milvusRequest) (any, error) {
	written := map[string]record{}
	for _, item := range req.Data {
		row, _ := item.(object)
		if len(row) != len(c.fields) {
			return nil, fmt.Errorf("a row has %d fields, and the schema %d", len(row), len(c.fields))
		}
		r := record{fields: map[string][]string{}, raw: row}
		for _, f := range c.fields {
			if err := f.read(row[f.Name], &r); err != nil {
				return nil, err
			}
		}
		if _, twice := written[r.id]; twice {
			return nil, errors.New("duplicate primary keys are not allowed in the same batch")
		}
		written[r.id] = r
	}
	if len(written) == 0 {
		return nil, errors.New("data is required")
	}
	maps.Copy(c.rows, written)
	return object{"upsertCount": len(written)}, nil
}

// read checks a value of the field and puts it in r.
func (f milvusField) read(v any, r *record) error {
	items, isList := v.([]any)
	if f.Type == "FloatVector" {
		for _, item := range items {
			if x, ok := item.(float64); ok {
				r.vector = append(r.vector, float32(x))
			}
		}
		if len(r.vector) != f.param("dim") {
			return fmt.Errorf("the vector has %d dimensions, and the field %d", len(r.vector), f.param("dim"))
		}
		return nil
	}
	values, ok := texts(v)
	tooLong := slices.ContainsFunc(values, func(text string) bool { return len(text) > f.param("max_length") })
	if !ok || tooLong || isList != (f.Type == "Array") || len(items) > f.param("max_capacity") {
		return fmt.Errorf("the value does not fit the field %s", f.Name)
	}
	if r.fields[f.Name] = values; f.Primary {
		r.id = values[0]
	}
	return nil
}

func (c *milvusCollection) delete(req milvusRequest) (any, error) {
	conditions, err := c.conditions(req.Filter)
	if err != nil {
		return nil, err
	}
	if c.loading != milvusLoaded {
		return nil, errNotLoaded
	}
	maps.DeleteFunc(c.rows, func(_ string, r record) bool { return r.meets(conditions) })
	return object{}, nil
}

func (c *milvusCollection) search(req milvusRequest) (any, error) {
	switch {
	case c.loading != milvusLoaded:
		return nil, errNotLoaded
	case req.Limit < 1 || req.Limit > 16384:
		return nil, errors.New("topk must be from 1 to 16384")
	case len(req.Data) != 1 || c.field(req.VectorField).Type != "FloatVector" || c.indexes[0].Metric != "COSINE":
		return nil, errors.New("the fake models one cosine search of a vector field")
	}
	var query record
	conditions, err := c.conditions(req.Filter)
	if err = cmp.Or(err, c.field(req.VectorField).read(req.Data[0], &query)); err != nil {
		return nil, err
	}
	var hits []object
	if req.Consistency != "Strong" && (req.Consistency != "" || !c.strong) {
		return hits, nil // Every write is still within the staleness that is allowed.
	}
	for _, m := range nearest(c.rows, query.vector, conditions, req.Limit) {
		hit := object{"distance": m.score}
		for _, f := range c.fields {
			if f.Primary || slices.Contains(req.OutputFields, f.Name) {
				hit[f.Name] = m.raw.(object)[f.Name]
			}
		}
		hits = append(hits, hit)
	}
	return hits, nil
}

func (c *milvusCollection) field(name string) milvusField {
	if i := slices.IndexFunc(c.fields, func(f milvusField) bool { return f.Name == name }); i >= 0 {
		return c.fields[i]
	}
	return milvusField{}
}

// conditions reads ==, in and array_contains, joined by and.
func (c *milvusCollection) conditions(filter string) ([]condition, error) {
	var conditions []condition
	for clause := range strings.SplitSeq(filter, " and ") {
		parts, kind := milvusEquals.FindStringSubmatch(clause), "VarChar"
		if parts == nil {
			parts = milvusIn.FindStringSubmatch(clause)
		}
		if parts == nil {
			parts, kind = milvusContains.FindStringSubmatch(clause), "Array"
		}
		var operand any
		if parts == nil || c.field(parts[1]).Type != kind || json.Unmarshal([]byte(parts[2]), &operand) != nil {
			return nil, fmt.Errorf("cannot parse expression: %s", clause)
		}
		values, ok := texts(operand)
		if !ok {
			return nil, fmt.Errorf("%s takes strings", parts[1])
		}
		conditions = append(conditions, condition{parts[1], values})
	}
	return conditions, nil
}
