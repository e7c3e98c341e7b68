package milvus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const loaded = "LoadStateLoaded"

type description struct {
	Fields []struct {
		Name   string `json:"name"`
		Params []struct {
			Key   string `json:"key"`
			Value any    `json:"value"`
		} `json:"params"`
	} `json:"fields"`
	Indexes []index `json:"indexes"`
	Load    string  `json:"load"`
}

type index struct {
	Field  string `json:"fieldName"`
	Name   string `json:"indexName"`
	Metric string `json:"metricType"`
}

var cosineIndex = index{Field: "vector", Name: "vector", Metric: "COSINE"}

// Prepare makes, indexes and loads the collection, from whichever step it has reached.
func (b Backend) Prepare(ctx context.Context, at remote.Place, create bool) error {
	found, err := b.describe(ctx, at)
	if errors.Is(err, remote.ErrMissing) && create {
		failure := b.post(ctx, at, "collections/create", definition(at), nil)
		if found, err = b.describe(ctx, at); err != nil { // Another may have made it first.
			err = cmp.Or(failure, err)
		}
	}
	if err != nil {
		return err
	}
	if err := found.check(at); err != nil {
		return err
	}
	if i := slices.IndexFunc(found.Indexes, func(x index) bool { return x.Field == cosineIndex.Field }); i < 0 {
		err = b.post(ctx, at, "indexes/create", remote.Object{"indexParams": []index{cosineIndex}}, nil)
	} else if metric := found.Indexes[i].Metric; metric != cosineIndex.Metric {
		err = remote.Mismatch(fmt.Sprintf("has the metric %q, and needs COSINE", metric))
	}
	if err != nil || found.Load == loaded {
		return err
	}
	if err := b.post(ctx, at, "collections/load", remote.Object{}, nil); err != nil {
		return err
	}
	return remote.Await(ctx, "the collection to load", func() (bool, error) {
		found, err := b.describe(ctx, at)
		return found.Load == loaded, err
	})
}

func (b Backend) describe(ctx context.Context, at remote.Place) (found description, err error) {
	err = b.post(ctx, at, "collections/describe", remote.Object{}, &found)
	return found, err
}

func (d description) check(at remote.Place) error {
	var names []string
	var dimensions int
	for _, field := range d.Fields {
		names = append(names, field.Name)
		for _, param := range field.Params {
			if field.Name == "vector" && param.Key == "dim" {
				dimensions, _ = strconv.Atoi(fmt.Sprint(param.Value))
			}
		}
	}
	for _, name := range []string{"id", "scope", "tags", "vector"} {
		if !slices.Contains(names, name) {
			return remote.Mismatch("has no field " + name + "; name a new collection, which Headrace will make")
		}
	}
	return at.CheckDimensions(dimensions)
}

func definition(at remote.Place) remote.Object {
	type params = map[string]string
	return remote.Object{
		"schema": remote.Object{"autoId": false, "fields": []remote.Object{
			{"fieldName": "id", "dataType": "VarChar", "isPrimary": true, "elementTypeParams": params{"max_length": "68"}},
			{"fieldName": "scope", "dataType": "VarChar", "isPartitionKey": true, "elementTypeParams": params{"max_length": "32"}},
			{
				"fieldName": "tags", "dataType": "Array", "elementDataType": "VarChar",
				"elementTypeParams": params{"max_length": "32", "max_capacity": strconv.Itoa(vectors.MostTags)},
			},
			{"fieldName": "vector", "dataType": "FloatVector", "elementTypeParams": params{"dim": strconv.Itoa(at.Dimensions)}},
		}},
		"indexParams": []index{cosineIndex},
		// A delete by filter finds its rows at the collection's own level.
		"params": params{"consistencyLevel": "Strong"},
	}
}
