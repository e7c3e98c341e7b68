package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

// cataloguer describes the language, and notes the messages that it has only referred to.
type cataloguer struct {
	language
	referred []protoreflect.MessageDescriptor
}

func (l language) catalog() *registryv1.Catalog {
	c := &cataloguer{language: l}
	catalog := &registryv1.Catalog{NodeFields: c.fields(besideKind(l.node))}
	for _, field := range kindsOf(l.node) {
		catalog.Kinds = append(catalog.Kinds, c.kind(field))
	}
	for _, field := range kindsOf(l.document) {
		catalog.Documents = append(catalog.Documents, c.entry(field.Name(), field.Message(), l.documentSettings(field)))
	}
	for i := 0; i < len(c.referred); i++ { // Describing one may refer to another.
		message := c.referred[i]
		catalog.Types = append(catalog.Types, c.entry(message.Name(), message, settingsOf(message)))
	}
	return catalog
}

func (c *cataloguer) entry(name protoreflect.Name, message protoreflect.MessageDescriptor, settings []setting) *registryv1.NodeKind {
	return &registryv1.NodeKind{Name: string(name), Description: comment(message), Fields: c.fields(settings, message)}
}

func (c *cataloguer) kind(field protoreflect.FieldDescriptor) *registryv1.NodeKind {
	info := kindInfo(field.Message())
	kind := c.entry(field.Name(), field.Message(), settingsOf(field.Message()))
	kind.Category, kind.Ports, kind.PortFields = info.GetCategory(), info.GetPorts(), info.GetPortFields()
	kind.Tool, kind.ToolArgument = !info.GetGraphOnly(), info.GetToolArgument().GetName()
	if len(kind.Ports)+len(kind.PortFields) == 0 && !info.GetTerminal() {
		kind.Ports = []string{onlyPort}
	}
	for _, key := range info.GetKeys() {
		kind.Keys = append(kind.Keys, &registryv1.CatalogField{Name: key.GetName(), Description: key.GetDescription()})
	}
	return kind
}

// onlyPort is the port of a kind that declares none.
const onlyPort = "out"

// fields describes settings and the fields of their objects. It refers to what is described
// elsewhere: a node, a node kind, or a message within itself.
func (c *cataloguer) fields(settings []setting, within ...protoreflect.MessageDescriptor) []*registryv1.CatalogField {
	var fields []*registryv1.CatalogField
	for _, s := range settings {
		field := describe(s)
		switch message := s.message(); {
		case field.Type != "object":
		case c.isKind(s):
			if kindInfo(message).GetGraphOnly() && !slices.Contains(within, c.node) {
				continue // Only a node of the graph can have it.
			}
			field.Kind = field.Name
		case message == c.node || slices.Contains(within, message):
			if field.TypeRef = string(message.Name()); !slices.Contains(c.referred, message) {
				c.referred = append(c.referred, message)
			}
		default:
			field.Fields = c.fields(settingsOf(message), append(within, message)...)
		}
		fields = append(fields, field)
	}
	return fields
}

func describe(s setting) *registryv1.CatalogField {
	one, all := constrained(object{}, elementRules(s)), constrained(object{}, rulesOf(s))
	field := &registryv1.CatalogField{
		Name:             string(s.Name()),
		Description:      s.description(),
		Type:             s.typeName(),
		List:             s.IsList(),
		Map:              s.IsMap(),
		Required:         s.required(),
		Default:          s.info.GetDefault(),
		Choices:          choicesOf(s),
		RefersTo:         s.info.GetRefersTo(),
		Minimum:          bound(one["minimum"]),
		Maximum:          bound(one["maximum"]),
		ExclusiveMinimum: bound(one["exclusiveMinimum"]),
		MaxLength:        count(one["maxLength"]),
		MaxItems:         count(all["maxItems"]),
		Multiline:        s.info.GetMultiline() || s.info.GetCode() != "",
		Code:             s.info.GetCode(),
		SubNode:          s.info.GetSubNode(),
		Secret:           s.info.GetSecret(),
		Locals:           s.info.GetLocals(),
		Object:           s.info.GetObject(),
		Commas:           s.info.GetCommas(),
	}
	if oneof := s.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		field.Oneof = string(oneof.Name())
	}
	return field
}

// bound is a rule's number, of whatever type, or nil if there is no such rule.
func bound(rule any) *float64 {
	number, err := strconv.ParseFloat(fmt.Sprint(rule), 64)
	if err != nil {
		return nil
	}
	return &number
}

func count(rule any) int32 { return int32(*cmp.Or(bound(rule), new(float64))) }
