package main

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// language is the two messages from which every other of the flow language is reached. Each has a oneof named kind.
type language struct {
	document, node protoreflect.MessageDescriptor
}

func readLanguage(files *protoregistry.Files, pkg protoreflect.FullName) (language, error) {
	var roots []protoreflect.MessageDescriptor
	for _, name := range []protoreflect.Name{"Document", "Node"} {
		found, _ := files.FindDescriptorByName(pkg.Append(name))
		message, ok := found.(protoreflect.MessageDescriptor)
		if !ok || message.Oneofs().ByName("kind") == nil {
			return language{}, fmt.Errorf("the protos have no message %s with a oneof named kind", pkg.Append(name))
		}
		roots = append(roots, message)
	}
	return language{document: roots[0], node: roots[1]}, nil
}

func kindsOf(root protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	return each(root.Oneofs().ByName("kind").Fields())
}

// besideKind lists the settings of a root message that every kind shares.
func besideKind(root protoreflect.MessageDescriptor) []setting {
	return slices.DeleteFunc(settingsOf(root), func(s setting) bool {
		return s.ContainingOneof() == root.Oneofs().ByName("kind")
	})
}

// documentSettings lists what a document of one kind may hold beside `kind`.
func (l language) documentSettings(kind protoreflect.FieldDescriptor) []setting {
	return beside(besideKind(l.document), settingsOf(kind.Message()))
}

// isKind reports whether a setting is a node kind under its own name, as in a node or a tool.
func (l language) isKind(s setting) bool {
	kind := l.node.Oneofs().ByName("kind").Fields().ByName(s.Name())
	return kind != nil && kind.Message() == s.Message()
}

func kindInfo(message protoreflect.MessageDescriptor) *flowv1.KindInfo {
	return proto.GetExtension(message.Options(), flowv1.E_Kind).(*flowv1.KindInfo)
}

// setting is a field as an author meets it.
type setting struct {
	protoreflect.FieldDescriptor
	info *flowv1.FieldInfo
	// spared is set if the field comes from an inline message that may be left out whole, and its rules with it.
	spared bool
}

// settingsOf lists a message's fields, with those of each inline message in that message's place.
func settingsOf(message protoreflect.MessageDescriptor, holders ...protoreflect.MessageDescriptor) []setting {
	if slices.Contains(holders, message) {
		return nil // Its fields stand there already.
	}
	var settings []setting
	for _, field := range each(message.Fields()) {
		s := setting{FieldDescriptor: field, info: proto.GetExtension(field.Options(), flowv1.E_Field).(*flowv1.FieldInfo)}
		if !s.info.GetInline() {
			settings = append(slices.DeleteFunc(settings, s.sameName), s)
			continue
		}
		inner := settingsOf(field.Message(), append(holders, message)...)
		for i := range inner {
			inner[i].spared = inner[i].spared || !needsValue(field)
		}
		settings = beside(settings, inner)
	}
	return settings
}

// beside adds the inner settings whose names are not taken.
func beside(settings, inner []setting) []setting {
	for _, s := range inner {
		if !slices.ContainsFunc(settings, s.sameName) {
			settings = append(settings, s)
		}
	}
	return settings
}

func (s setting) sameName(other setting) bool { return s.Name() == other.Name() }

func (s setting) required() bool {
	return !s.spared && s.info.GetDefault() == "" && needsValue(s)
}

// message is the type of the setting's values, or nil if they have no fields.
func (s setting) message() protoreflect.MessageDescriptor {
	return element(s).Message()
}

// typeName is the type of one value, as CatalogField.type gives it.
func (s setting) typeName() string {
	switch syntax := s.info.GetSyntax(); {
	case syntax != flowv1.Syntax_SYNTAX_UNSPECIFIED:
		return strings.ToLower(strings.TrimPrefix(syntax.String(), "SYNTAX_"))
	case s.message() == nil:
		return scalarType(element(s))
	case s.message().FullName() == "google.protobuf.Duration":
		return "duration"
	default:
		return "object"
	}
}

// description is the field's comment, or else that of its message.
func (s setting) description() string {
	if text := comment(s.FieldDescriptor); text != "" || s.typeName() != "object" {
		return text
	}
	return comment(s.message())
}
