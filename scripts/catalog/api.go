package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/route"
)

//go:embed api.md
var apiIntroduction string

// apiPage is the API reference while it is being written.
type apiPage struct {
	page
	// types holds the messages and enums that have been linked to, and so need a section.
	types []protoreflect.Descriptor
}

// apiReference returns the page of the methods that callers can reach, and of the types that those use.
func apiReference(files *protoregistry.Files) string {
	p := &apiPage{}
	p.WriteString(apiIntroduction)
	services := slices.DeleteFunc(servicesOf(files), func(s protoreflect.ServiceDescriptor) bool { return len(publicMethods(s)) == 0 })
	var contents []string
	for _, service := range services {
		contents = append(contents, row(link(string(service.Name()), string(service.Name())), comment(service)))
	}
	p.table(contents, "Service", "Does")
	for _, service := range services {
		p.service(service)
	}
	p.typeSections()
	return p.String()
}

func accessOf(method protoreflect.MethodDescriptor) *apiv1.Access {
	return proto.GetExtension(method.Options(), apiv1.E_Access).(*apiv1.Access)
}

func publicMethods(service protoreflect.ServiceDescriptor) []protoreflect.MethodDescriptor {
	return slices.DeleteFunc(each(service.Methods()), func(m protoreflect.MethodDescriptor) bool {
		return len(accessOf(m).GetRoles()) == 0 && len(routesOf(m)) == 0
	})
}

func routesOf(method protoreflect.MethodDescriptor) (routes []string) {
	for _, r := range route.Of(method.Parent().(protoreflect.ServiceDescriptor)) {
		if r.Method == method {
			routes = append(routes, r.Verb+" "+r.Path)
		}
	}
	return routes
}

func (p *apiPage) service(service protoreflect.ServiceDescriptor) {
	p.block("## " + string(service.Name()))
	p.block("Over gRPC: " + code(string(service.FullName())) + ".")
	var rows []string
	for _, method := range publicMethods(service) {
		audited := proto.GetExtension(method.Options(), apiv1.E_Audit).(*apiv1.Audit).GetResource()
		if audited != "" {
			audited = code(audited)
		}
		rows = append(rows, row(link(string(method.Name()), methodHeading(method)), restCell(method), rolesCell(method), audited))
	}
	p.table(rows, "Method", "REST", "Roles", "Audited as")
	for _, method := range publicMethods(service) {
		p.block("### " + methodHeading(method))
		p.block(comment(method))
		p.payload("Request", method.Input(), method.IsStreamingClient())
		p.payload("Reply", method.Output(), method.IsStreamingServer())
	}
}

func methodHeading(method protoreflect.MethodDescriptor) string {
	return fmt.Sprintf("%s.%s", method.Parent().Name(), method.Name())
}

func restCell(method protoreflect.MethodDescriptor) string {
	if routes := routesOf(method); len(routes) > 0 {
		return code(routes...)
	}
	return "None"
}

func rolesCell(method protoreflect.MethodDescriptor) string {
	switch access := accessOf(method); {
	case len(access.GetRoles()) == 0: // The gateway makes the call in its own name.
		return "Needs no key; REST only"
	case access.GetOperator():
		return "operator"
	default:
		return strings.Join(slices.Compact(append([]string{auth.Admin}, access.GetRoles()...)), ", ")
	}
}

// payload sets out a message that exists for this method, and links to any other.
func (p *apiPage) payload(role string, message protoreflect.MessageDescriptor, streamed bool) {
	if streamed {
		role += ", streamed"
	}
	switch name := string(message.Name()); {
	case message.Fields().Len() == 0:
		p.block(role + ": no fields.")
	case strings.HasSuffix(name, "Request") || strings.HasSuffix(name, "Response"):
		p.table(p.messageRows(message), role, "Type", "Description")
	default:
		p.block(role + ": " + p.linkTo(message) + ".")
	}
}

// link leads to a heading of letters, digits and dots.
func link(text, heading string) string {
	return fmt.Sprintf("[%s](#%s)", text, strings.ToLower(strings.ReplaceAll(heading, ".", "")))
}
