package main

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// comment returns the first paragraph of a declaration's comment, on one line.
func comment(d protoreflect.Descriptor) string {
	first, _, _ := strings.Cut(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments, "\n\n")
	return strings.Join(strings.Fields(first), " ")
}

// described gives schema a description, unless text is empty.
func described(schema object, text string) object {
	if text != "" {
		schema["description"] = text
	}
	return schema
}

type descriptors[T any] interface {
	Len() int
	Get(int) T
}

func each[T any](list descriptors[T]) []T {
	items := make([]T, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	return items
}

// element is the field that gives the type of a map's values. Any other field gives its own.
func element(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if field.IsMap() {
		return field.MapValue()
	}
	return field
}

// scalarType is the JSON type of one value of a field that holds no message.
func scalarType(field protoreflect.FieldDescriptor) string {
	switch field.Kind() {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.EnumKind:
		return "string"
	case protoreflect.BoolKind:
		return "boolean"
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return "number"
	default:
		return "integer"
	}
}

// code sets each word in Markdown's code style, with commas between them.
func code(words ...string) string {
	return "`" + strings.Join(words, "`, `") + "`"
}
