package vectorstores

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const milvusRequestBytes = 64 << 20

var milvusName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,254}$`)

// MilvusServer is a fake of Milvus's REST API, version 2. Errors arrive under HTTP 200. A collection
// must be indexed and loaded, which takes a while, and only a Strong search sees the latest writes.
type MilvusServer struct {
	// URL is the base_url of a connection to the server.
	URL string

	mu          sync.Mutex
	collections map[string]*milvusCollection
}

type milvusCollection struct {
	fields  []milvusField
	indexes []milvusIndex
	strong  bool
	// loading counts the looks at the load state: 0 before a load, milvusLoaded after it.
	loading int
	rows    map[string]record
}

const milvusLoaded = 3

type milvusField struct {
	Name         string            `json:"fieldName"`
	Type         string            `json:"dataType"`
	ElementType  string            `json:"elementDataType"`
	Primary      bool              `json:"isPrimary"`
	PartitionKey bool              `json:"isPartitionKey"`
	Params       map[string]string `json:"elementTypeParams"`
}

func (f milvusField) param(name string) int {
	n, _ := strconv.Atoi(f.Params[name])
	return n
}

type milvusIndex struct {
	Field  string `json:"fieldName"`
	Name   string `json:"indexName"`
	Metric string `json:"metricType"`
}

// milvusRequest has the members of every request that the fake models.
type milvusRequest struct {
	Collection string `json:"collectionName"`
	Schema     struct {
		AutoID bool          `json:"autoId"`
		Fields []milvusField `json:"fields"`
	} `json:"schema"`
	Indexes      []milvusIndex     `json:"indexParams"`
	Params       map[string]string `json:"params"`
	Data         []any             `json:"data"`
	Filter       string            `json:"filter"`
	VectorField  string            `json:"annsField"`
	Limit        int               `json:"limit"`
	OutputFields []string          `json:"outputFields"`
	Consistency  string            `json:"consistencyLevel"`
}

type milvusError struct {
	code    int
	message string
}

func (e milvusError) Error() string { return e.message }

// Milvus starts a fake that lasts until the test ends.
func Milvus(t testing.TB) *MilvusServer {
	t.Helper()
	s := &MilvusServer{collections: map[string]*milvusCollection{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Wipe drops every collection.
func (s *MilvusServer) Wipe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.collections)
}

func (s *MilvusServer) serve(w http.ResponseWriter, r *http.Request) {
	if token := r.Header.Get("Authorization"); token != "Bearer "+Key {
		reply(w, http.StatusUnauthorized, object{"code": 1800, "message": "user hasn't authenticated: " + token})
		return
	}
	var req milvusRequest
	var data any
	err := decode(r, milvusRequestBytes, &req)
	if err == nil {
		data, err = s.route(r.URL.Path, req)
	}
	if known, ok := errors.AsType[milvusError](err); ok {
		reply(w, http.StatusOK, object{"code": known.code, "message": known.message})
	} else if err != nil {
		reply(w, http.StatusOK, object{"code": 1100, "message": err.Error() + ": invalid parameter"})
	} else {
		reply(w, http.StatusOK, object{"code": 0, "data": data})
	}
}

func (s *MilvusServer) route(path string, req milvusRequest) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.collections[req.Collection]
	switch {
	case !milvusName.MatchString(req.Collection):
		return nil, fmt.Errorf("invalid collection name %q", req.Collection)
	case path == "/v2/vectordb/collections/create":
		return object{}, s.create(req)
	case c == nil:
		return nil, milvusError{100, "can't find collection[database=default][collection=" + req.Collection + "]"}
	}
	switch strings.TrimPrefix(path, "/v2/vectordb/") {
	case "collections/describe":
		return c.describe(), nil
	case "indexes/create":
		c.indexes = req.Indexes
		return object{}, nil
	case "collections/load":
		if len(c.indexes) == 0 {
			return nil, milvusError{700, "index not found"}
		}
		c.loading = max(c.loading, 1)
		return object{}, nil
	case "entities/upsert":
		return c.upsert(req)
	case "entities/delete":
		return c.delete(req)
	case "entities/search":
		return c.search(req)
	default:
		return nil, fmt.Errorf("the fake does not model %s", path)
	}
}

func (s *MilvusServer) create(req milvusRequest) error {
	primaries := 0
	for _, f := range req.Schema.Fields {
		within := func(name string, most int) bool { return f.param(name) >= 1 && f.param(name) <= most }
		valid := f.Type == "VarChar" && within("max_length", 65535) ||
			f.Type == "Array" && f.ElementType == "VarChar" && within("max_length", 65535) && within("max_capacity", 4096) ||
			f.Type == "FloatVector" && within("dim", 32768) && f.param("dim") > 1
		if !valid || !milvusName.MatchString(f.Name) || f.Primary && f.PartitionKey {
			return fmt.Errorf("invalid field %+v", f)
		}
		if f.Primary {
			primaries++
		}
	}
	if primaries != 1 || req.Schema.AutoID {
		return errors.New("the schema needs one primary key, without autoId")
	}
	if c := s.collections[req.Collection]; c != nil {
		if !slices.EqualFunc(c.fields, req.Schema.Fields, func(a, b milvusField) bool { return a.Name == b.Name && maps.Equal(a.Params, b.Params) }) {
			return errors.New("create duplicate collection with different parameters")
		}
		return nil
	}
	s.collections[req.Collection] = &milvusCollection{
		fields: req.Schema.Fields, indexes: req.Indexes, strong: req.Params["consistencyLevel"] == "Strong", rows: map[string]record{},
	}
	return nil
}

func (c *milvusCollection) describe() object {
	var fields []object
	for _, f := range c.fields {
		var params []object
		for key, v := range f.Params {
			params = append(params, object{"key": key, "value": v})
		}
		fields = append(fields, object{"name": f.Name, "type": f.Type, "primaryKey": f.Primary, "partitionKey": f.PartitionKey, "params": params})
	}
	state := "LoadStateNotLoad"
	if c.loading == milvusLoaded {
		state = "LoadStateLoaded"
	} else if c.loading > 0 {
		state = "LoadStateLoading"
		c.loading++
	}
	return object{"fields": fields, "indexes": c.indexes, "load": state}
}
