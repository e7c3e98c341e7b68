package main

import (
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/route"
)

// This file describes what the gateway's own code decides and the protos do not show.

const jsonType = "application/json"

// serve returns a route's successful response. For a route with a handler of its own, it amends the operation too.
func (c components) serve(r route.Route, operation object) object {
	binary := object{"type": "string", "format": "binary"}
	fields := object{"type": "object", "properties": object{"file": binary}, "required": []string{"file"}}
	form := object{"required": true, "content": content("multipart/form-data", fields)}
	switch r.Verb + " " + r.Path {
	case http.MethodGet + " " + route.Events:
		operation["parameters"] = append(operation["parameters"].([]object), object{
			"name": "Last-Event-ID", "in": "header", "required": false, "schema": object{"type": "string"},
			"description": "The same as `after`, which it overrides.",
		})
		return c.events(r.Method.Output())
	case http.MethodGet + " " + route.Download:
		operation["description"] = "Returns a file's content as an attachment."
		return object{"description": "The content, with the file's media type.", "content": content("*/*", binary)}
	case http.MethodPost + " " + route.Upload:
		operation["description"] = "Stores the first part of the form that has a file name."
		operation["requestBody"] = form
	case http.MethodPost + " " + route.Ingest:
		operation["description"] = "Ingests the first part of the form that has a file name, which may be larger than a JSON request."
		operation["requestBody"] = form
	}
	return object{"description": "Success.", "content": content(jsonType, c.message(r.Method.Output()))}
}

// events has the schema of each event's data in x-events, since OpenAPI 3.1 has no place for it.
func (c components) events(event protoreflect.MessageDescriptor) object {
	lines := []string{"Server-sent events, until the run ends. An event's `id` resumes the stream, and its `data` is JSON.", ""}
	data := object{"error": reference("Error")}
	for _, field := range each(event.Oneofs().ByName("event").Fields()) {
		data[string(field.Name())] = c.message(field.Message())
		lines = append(lines, fmt.Sprintf("- `%s` (`%s`): %s", field.Name(), componentName(field.Message()), comment(field)))
	}
	lines = append(lines, "- `error` (`Error`): The stream broke off. The run is not affected.")
	return object{
		"description": strings.Join(lines, "\n"),
		"content":     content("text/event-stream", object{"type": "string"}),
		"x-events":    data,
	}
}

func ownPaths() map[string]object {
	keyless := func(id, description string, body object) object {
		return object{"get": object{
			"operationId": id, "description": description, "security": []object{},
			"responses": responses(object{"description": "Success.", "content": content(jsonType, body)}),
		}}
	}
	document := object{"type": "object"}
	passed := object{"type": "object", "properties": object{"status": object{"const": "ok"}}, "required": []string{"status"}}
	return map[string]object{
		"/healthz":          keyless("Healthz", "Passes while the process answers.", passed),
		"/readyz":           keyless("Readyz", "Passes while the process can serve calls, and gives 503 otherwise.", passed),
		"/openapi.json":     keyless("GetOpenAPI", "Returns this description.", document),
		"/flow.schema.json": keyless("GetFlowSchema", "Returns the JSON Schema of one document of a flow file.", document),
	}
}

func errorResponse() object {
	return object{
		"description": "A failure. The HTTP status follows from `code`, except that a request or file over its limit gives 413, and a wrong method 405.",
		"headers": object{
			"Retry-After": object{"description": "How many seconds to wait, where that is known.", "schema": object{"type": "integer"}},
		},
		"content": content(jsonType, reference("Error")),
	}
}

func errorSchema() object {
	typed := func(name, description string) object { return object{"type": name, "description": description} }
	details := typed("array", "First a `google.rpc.ErrorInfo`. Others may follow, such as a `headrace.flow.v1.Fault` for each fault in a file.")
	details["items"] = object{
		"type":     "object",
		"required": []string{"@type"},
		"properties": object{
			"@type":  typed("string", "The detail's type, after `type.googleapis.com/`."),
			"reason": typed("string", "In an `ErrorInfo`: a constant such as `FLOW_NOT_FOUND`."),
		},
	}
	return object{
		"description": "A `google.rpc.Status`.",
		"type":        "object",
		"required":    []string{"code", "message", "details"},
		"properties": object{
			"code":    typed("integer", "The gRPC status code."),
			"message": typed("string", "The place, the cause and, where there is one, the fix."),
			"details": details,
		},
	}
}
