package main

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/route"
)

const overview = "Runs AI agent flows. Fields have their proto names, and an unknown field or query parameter is refused. " +
	"Replies leave out empty fields that are not listed as required. Fields that take any JSON value keep its digits and key order."

// openAPI describes the routes of every service, and those that the gateway serves by itself.
func openAPI(files *protoregistry.Files) object {
	c := components{}
	paths := ownPaths()
	var tags []object
	for _, service := range servicesOf(files) {
		routes := route.Of(service)
		if len(routes) > 0 {
			tags = append(tags, described(object{"name": service.Name()}, comment(service)))
		}
		bindings := map[protoreflect.Name]int{}
		for _, r := range routes {
			id := string(r.Method.Name())
			if bindings[r.Method.Name()]++; bindings[r.Method.Name()] > 1 {
				id += strconv.Itoa(bindings[r.Method.Name()])
			}
			operation := c.operation(r)
			operation["operationId"], operation["tags"] = string(service.Name())+"_"+id, []any{service.Name()}
			if paths[r.Path] == nil {
				paths[r.Path] = object{}
			}
			paths[r.Path][strings.ToLower(r.Verb)] = operation
		}
	}
	c.addOpenAI(paths)
	tags = append(tags, object{"name": openAITag, "description": "The model gateway, for OpenAI's clients. These routes have OpenAI's field names and errors."})
	c["Error"] = errorSchema()
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Headrace", "version": "v1", "description": overview},
		"security": []object{{"key": []string{}}},
		"tags":     tags,
		"paths":    paths,
		"components": object{
			"schemas":   c,
			"responses": object{"Error": errorResponse()},
			"securitySchemes": object{
				"key": object{"type": "http", "scheme": "bearer", "description": "An API key, which decides the workspace and the role."},
			},
		},
	}
}

func servicesOf(files *protoregistry.Files) []protoreflect.ServiceDescriptor {
	var services []protoreflect.ServiceDescriptor
	for file := range files.RangeFiles {
		services = append(services, each(file.Services())...)
	}
	slices.SortFunc(services, func(a, b protoreflect.ServiceDescriptor) int {
		return strings.Compare(string(a.FullName()), string(b.FullName()))
	})
	return services
}

func (c components) operation(r route.Route) object {
	operation := object{"description": comment(r.Method)}
	var parameters []object
	for _, field := range r.InPath {
		parameters = append(parameters, c.parameter(field, "path", true))
	}
	for _, field := range r.InQuery {
		parameters = append(parameters, c.parameter(field, "query", needsValue(field)))
	}
	if len(parameters) > 0 {
		operation["parameters"] = parameters
	}
	if r.HasBody {
		body := c.fields(r.InBody)
		body["additionalProperties"] = false
		operation["requestBody"] = object{"required": body["required"] != nil, "content": content(jsonType, body)}
	}
	operation["responses"] = responses(c.serve(r, operation))

	roles := accessOf(r.Method).GetRoles()
	if len(roles) == 0 { // The gateway makes the call in its own name.
		operation["security"] = []object{}
		return operation
	}
	roles = slices.Compact(append([]string{auth.Admin}, roles...))
	operation["description"] = operation["description"].(string) + "\n\nRoles: " + code(roles...) + "."
	return operation
}

func (c components) parameter(field protoreflect.FieldDescriptor, place string, required bool) object {
	return described(object{"name": field.Name(), "in": place, "required": required, "schema": c.field(field)}, comment(field))
}

func content(mediaType string, schema object) object {
	return object{mediaType: object{"schema": schema}}
}

func responses(success object) object {
	return object{"200": success, "default": object{"$ref": "#/components/responses/Error"}}
}
