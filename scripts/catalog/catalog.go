package main

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (l language) catalog() *registryv1.Catalog {
	catalog := &registryv1.Catalog{NodeFields: l.catalogFields(besideKind(l.node))}
	for _, field := range kindsOf(l.node) {
		message := field.Message()
		info := kindInfo(message)
		kind := &registryv1.NodeKind{
			Name:        string(field.Name()),
			Category:    info.GetCategory(),
			Description: comment(message),
			Fields:      l.catalogFields(settingsOf(message), message),
			Ports:       info.GetPorts(),
		}
		for _, key := range info.GetKeys() {
			kind.Keys = append(kind.Keys, &registryv1.CatalogField{Name: key.GetName(), Description: key.GetDescription()})
		}
		catalog.Kinds = append(catalog.Kinds, kind)
	}
	return catalog
}

// catalogFields describes settings and the fields of their objects. It does not repeat what is described
// elsewhere: a node, a node kind, or a message within itself.
func (l language) catalogFields(settings []setting, within ...protoreflect.MessageDescriptor) []*registryv1.CatalogField {
	var fields []*registryv1.CatalogField
	for _, s := range settings {
		field := &registryv1.CatalogField{
			Name:        string(s.Name()),
			Description: s.description(),
			Type:        s.typeName(),
			List:        s.IsList(),
			Map:         s.IsMap(),
			Required:    s.required(),
			Default:     s.info.GetDefault(),
			Choices:     choicesOf(s),
			RefersTo:    s.info.GetRefersTo(),
		}
		if message := s.message(); field.Type == "object" && message != l.node && !l.isKind(s) && !slices.Contains(within, message) {
			field.Fields = l.catalogFields(settingsOf(message), append(within, message)...)
		}
		fields = append(fields, field)
	}
	return fields
}
