package main

import (
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/apijson"
)

// components holds the schemas of the messages met so far, in the JSON form of package apijson.
type components object

var packageNoise = regexp.MustCompile(`^headrace\.|\bv[0-9]+\.`)

// componentName turns headrace.executor.v1.Run into executor.Run.
func componentName(d protoreflect.Descriptor) string {
	return packageNoise.ReplaceAllString(string(d.FullName()), "")
}

func reference(name string) object {
	return object{"$ref": "#/components/schemas/" + name}
}

func (c components) message(message protoreflect.MessageDescriptor) object {
	switch message.FullName() {
	case "google.protobuf.Value":
		return object{}
	case "google.protobuf.Empty", "google.protobuf.Struct", "google.protobuf.Any":
		return object{"type": "object"}
	case "google.protobuf.ListValue":
		return object{"type": "array"}
	case "google.protobuf.FieldMask":
		return object{"type": "string"}
	case "google.protobuf.Timestamp":
		return object{"type": "string", "format": "date-time"}
	case "google.protobuf.Duration":
		return object{"type": "string", "pattern": `^-?[0-9]+(\.[0-9]{1,9})?s$`}
	}
	name := componentName(message)
	if _, begun := c[name]; !begun {
		c[name] = nil
		c[name] = described(c.fields(apijson.Fields(message)), comment(message))
	}
	return reference(name)
}

func (c components) fields(fields []protoreflect.FieldDescriptor) object {
	properties := object{}
	var required []protoreflect.Name
	for _, field := range fields {
		schema := c.field(field)
		ofType, _ := schema["description"].(string)
		properties[string(field.Name())] = described(schema, strings.TrimSpace(comment(field)+"\n\n"+ofType))
		if needsValue(field) || apijson.AlwaysPresent(field) {
			required = append(required, field.Name())
		}
	}
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func (c components) field(field protoreflect.FieldDescriptor) object {
	one := c.single(element(field))
	if choices := choicesOf(field); len(choices) > 0 {
		one["enum"] = choices
	}
	return collected(field, constrained(one, elementRules(field)))
}

func (c components) single(field protoreflect.FieldDescriptor) object {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return c.message(field.Message())
	case protoreflect.EnumKind:
		return enumSchema(field.Enum())
	case protoreflect.BytesKind:
		return object{"type": "string", "contentEncoding": "base64"}
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return object{"type": "integer", "format": "int32"}
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return object{"type": "integer", "format": "int64", "minimum": 0}
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return object{"type": "string", "pattern": "^-?[0-9]+$"}
	default:
		return object{"type": scalarType(field)}
	}
}

// enumSchema leaves out the first value, which stands for none.
func enumSchema(enum protoreflect.EnumDescriptor) object {
	var names []protoreflect.Name
	var meanings []string
	for _, value := range each(enum.Values())[1:] {
		names = append(names, value.Name())
		if text := comment(value); text != "" {
			meanings = append(meanings, "- "+code(string(value.Name()))+": "+text)
		}
	}
	return described(object{"type": "string", "enum": names}, strings.Join(meanings, "\n"))
}
