package main

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/apijson"
)

// wellKnownTypes names protobuf's own messages, which get no section.
var wellKnownTypes = map[protoreflect.FullName]string{
	"google.protobuf.Value": "json", "google.protobuf.ListValue": "list",
	"google.protobuf.Struct": "object", "google.protobuf.Empty": "object", "google.protobuf.Any": "object",
	"google.protobuf.Timestamp": "timestamp", "google.protobuf.Duration": "duration", "google.protobuf.FieldMask": "string",
}

func (p *apiPage) linkTo(d protoreflect.Descriptor) string {
	if !slices.Contains(p.types, d) {
		p.types = append(p.types, d)
	}
	return link(string(d.Name()), componentName(d))
}

// typeSections describes, by name, the types that have been linked to and those that they lead to.
func (p *apiPage) typeSections() {
	sections := map[string]string{}
	for i := 0; i < len(p.types); i++ { // Each may add more.
		d, section := p.types[i], &page{}
		section.block("### " + componentName(d))
		section.block(comment(d))
		switch d := d.(type) {
		case protoreflect.MessageDescriptor:
			section.table(p.messageRows(d), "Field", "Type", "Description")
		case protoreflect.EnumDescriptor:
			var rows []string
			for _, value := range each(d.Values())[1:] { // The first stands for none.
				rows = append(rows, row(code(string(value.Name())), comment(value)))
			}
			section.table(rows, "Value", "Description")
		}
		sections[componentName(d)] = section.String()
	}
	p.block("## Types")
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		p.WriteString(sections[name])
	}
}

func (p *apiPage) messageRows(message protoreflect.MessageDescriptor) (rows []string) {
	for _, field := range apijson.Fields(message) {
		text := withChoices(comment(field), slices.DeleteFunc(slices.Clone(choicesOf(field)), func(c string) bool { return c == "" }))
		rows = append(rows, row(code(string(field.Name())), p.fieldType(field), text))
	}
	return rows
}

func (p *apiPage) fieldType(field protoreflect.FieldDescriptor) string {
	one := element(field)
	name := one.Kind().String()
	if one.Enum() != nil {
		name = p.linkTo(one.Enum())
	} else if message := one.Message(); message != nil {
		if name = wellKnownTypes[message.FullName()]; name == "" {
			name = p.linkTo(message)
		}
	}
	words := []string{collection(name, field.IsList(), field.IsMap())}
	if needsValue(field) {
		words = append(words, "required")
	}
	if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		words = append(words, "one of "+code(string(oneof.Name())))
	}
	return strings.Join(words, ", ")
}
