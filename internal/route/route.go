// Package route reads the REST routes from the services' descriptors, for the
// gateway that serves them and for the description of the API.
package route

import (
	"net/http"
	"regexp"
	"slices"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/apijson"
)

// The paths whose calls are streams, and so have handlers of their own.
const (
	Events   = "/v1/runs/{id}/events"
	Upload   = "/v1/files"
	Download = "/v1/files/{id}"
	Ingest   = "/v1/knowledgeBases/{name}:upload"
)

var variable = regexp.MustCompile(`\{(\w+)\}`)

// Route is one way to call a method. Each field of the request is in the path, the query or the body.
type Route struct {
	Method protoreflect.MethodDescriptor
	// Verb is the HTTP method.
	Verb string
	// Path is a template such as /v1/runs/{id}.
	Path string
	// HasBody is set if the body is a JSON object, even one without fields.
	HasBody                 bool
	InPath, InQuery, InBody []protoreflect.FieldDescriptor
}

// Of lists a service's routes, each method's main one before its additional ones.
func Of(service protoreflect.ServiceDescriptor) []Route {
	var routes []Route
	for i := range service.Methods().Len() {
		method := service.Methods().Get(i)
		switch method.FullName() {
		case "headrace.executor.v1.FileService.UploadFile":
			routes = append(routes, Route{Method: method, Verb: http.MethodPost, Path: Upload})
		case "headrace.executor.v1.FileService.DownloadFile":
			routes = append(routes, bind(method, &annotations.HttpRule{Pattern: &annotations.HttpRule_Get{Get: Download}}))
		case "headrace.retrieval.v1.RetrievalService.StreamIngest":
			fields := method.Input().Fields()
			routes = append(routes, Route{
				Method: method, Verb: http.MethodPost, Path: Ingest,
				InPath:  []protoreflect.FieldDescriptor{fields.ByName("name")},
				InQuery: []protoreflect.FieldDescriptor{fields.ByName("documents").Message().Fields().ByName("id")},
			})
		}
		if rule := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule); rule != nil {
			routes = append(routes, bind(method, rule))
			for _, additional := range rule.GetAdditionalBindings() {
				routes = append(routes, bind(method, additional))
			}
		}
	}
	return routes
}

func bind(method protoreflect.MethodDescriptor, rule *annotations.HttpRule) Route {
	r := Route{Method: method, HasBody: rule.GetBody() != ""}
	switch pattern := rule.GetPattern().(type) {
	case *annotations.HttpRule_Get:
		r.Verb, r.Path = http.MethodGet, pattern.Get
	case *annotations.HttpRule_Post:
		r.Verb, r.Path = http.MethodPost, pattern.Post
	case *annotations.HttpRule_Put:
		r.Verb, r.Path = http.MethodPut, pattern.Put
	case *annotations.HttpRule_Patch:
		r.Verb, r.Path = http.MethodPatch, pattern.Patch
	case *annotations.HttpRule_Delete:
		r.Verb, r.Path = http.MethodDelete, pattern.Delete
	}
	variables := variable.FindAllString(r.Path, -1)
	for _, field := range apijson.Fields(method.Input()) {
		switch {
		case slices.Contains(variables, "{"+string(field.Name())+"}"):
			r.InPath = append(r.InPath, field)
		case r.HasBody:
			r.InBody = append(r.InBody, field)
		case field.Message() == nil || field.Message().FullName() == "google.protobuf.Timestamp":
			r.InQuery = append(r.InQuery, field)
		}
	}
	return r
}

// Pattern matches the escaped paths that fit the route's template.
func (r Route) Pattern() *regexp.Regexp {
	return regexp.MustCompile("^" + variable.ReplaceAllLiteralString(r.Path, "[^/]*") + "$")
}

// Hooks is what the path of every webhook starts with. A workspace and a trigger follow it.
const Hooks = "/hooks/"
