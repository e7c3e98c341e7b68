package main

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

const defaultKind = "flow"

// schemaWriter gathers a definition for each message that it meets, which is how recursive ones end.
type schemaWriter struct {
	language
	definitions object
}

// schema is the JSON Schema of one document. It is in draft 7, the newest that all common editors read.
func (l language) schema() object {
	w := schemaWriter{l, object{}}
	var names []string
	var cases []object
	for _, kind := range kindsOf(l.document) {
		name := string(kind.Name())
		document := w.fields(l.documentSettings(kind))
		document["properties"].(object)["kind"] = true
		chosen := object{"properties": object{"kind": choice([]string{name})}, "required": []string{"kind"}}
		if name == defaultKind {
			chosen = object{"properties": object{"kind": orNull(choice([]string{name}))}}
		}
		names = append(names, name)
		cases = append(cases, object{"if": chosen, "then": described(document, comment(kind.Message()))})
	}
	kind := described(orNull(choice(names)), "What the document defines.")
	kind["default"] = defaultKind
	return object{
		"$schema":     "http://json-schema.org/draft-07/schema#",
		"title":       "A document of a Headrace flow file",
		"type":        "object",
		"properties":  object{"kind": kind},
		"allOf":       cases,
		"definitions": w.definitions,
	}
}

// define returns a reference to a message's definition. As in `start:`, null stands for one with no field set.
func (w schemaWriter) define(message protoreflect.MessageDescriptor) object {
	name := strings.TrimPrefix(string(message.FullName()), string(w.node.ParentFile().Package())+".")
	if _, begun := w.definitions[name]; !begun {
		w.definitions[name] = nil
		definition := w.fields(settingsOf(message))
		if definition["required"] == nil {
			definition = orNull(definition)
		}
		w.definitions[name] = described(definition, comment(message))
	}
	return object{"$ref": "#/definitions/" + name}
}

func (w schemaWriter) fields(settings []setting) object {
	properties := object{}
	var required []string
	for _, s := range settings {
		properties[string(s.Name())] = w.property(s)
		if s.required() {
			required = append(required, string(s.Name()))
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	if rules := w.oneofs(settings); len(rules) > 0 {
		schema["allOf"] = rules
	}
	return schema
}

func (w schemaWriter) property(s setting) object {
	schema := collected(s, w.value(s))
	if s.IsList() && s.typeName() != "object" { // One value stands for a list of one.
		schema = object{"anyOf": []object{schema, w.value(s)}}
	}
	if !s.required() {
		schema = orNull(schema)
	}
	if text := s.info.GetDefault(); text != "" {
		schema["default"] = typedDefault(s, text)
	}
	return described(schema, s.description())
}

// oneofs allows one member of each oneof, and demands one where the protos do, and of a node.
func (w schemaWriter) oneofs(settings []setting) []object {
	var firsts []setting
	members := map[protoreflect.OneofDescriptor][]object{}
	for _, s := range settings {
		if oneof := s.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			if members[oneof] == nil {
				firsts = append(firsts, s)
			}
			members[oneof] = append(members[oneof], object{"required": []string{string(s.Name())}})
		}
	}
	var rules []object
	for _, s := range firsts {
		oneof := s.ContainingOneof()
		rule := object{"oneOf": members[oneof]}
		// A member that is inline, or that lost its name, may be the one that is set.
		whole := len(members[oneof]) == oneof.Fields().Len()
		if demanded := needsMember(oneof) || oneof.Parent() == w.node; !demanded || s.spared || !whole {
			rule = object{"if": object{"type": "object", "anyOf": members[oneof]}, "then": rule}
		}
		rules = append(rules, rule)
	}
	return rules
}
