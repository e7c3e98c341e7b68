package main

import (
	"regexp"
	"slices"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// keywords gives JSON Schema's name for each protovalidate rule that has one.
var keywords = map[protoreflect.Name]string{
	"gte": "minimum", "gt": "exclusiveMinimum", "lte": "maximum", "lt": "exclusiveMaximum",
	"min_len": "minLength", "max_len": "maxLength", "pattern": "pattern",
	"max_bytes": "maxLength", // No text has more characters than bytes.
	"min_items": "minItems", "max_items": "maxItems", "unique": "uniqueItems",
	"min_pairs": "minProperties", "max_pairs": "maxProperties",
}

func rulesOf(field protoreflect.FieldDescriptor) *validate.FieldRules {
	return proto.GetExtension(field.Options(), validate.E_Field).(*validate.FieldRules)
}

// elementRules are the rules for each item of a list, each value of a map, or any other field's one value.
func elementRules(field protoreflect.FieldDescriptor) *validate.FieldRules {
	switch rules := rulesOf(field); {
	case field.IsList():
		return rules.GetRepeated().GetItems()
	case field.IsMap():
		return rules.GetMap().GetValues()
	default:
		return rules
	}
}

func choicesOf(field protoreflect.FieldDescriptor) []string {
	return elementRules(field).GetString().GetIn()
}

// needsValue reports whether the rules refuse a message without the field.
func needsValue(field protoreflect.FieldDescriptor) bool {
	rules := rulesOf(field)
	if rules.GetRequired() {
		return true
	}
	if field.HasPresence() || rules.GetIgnore() != validate.Ignore_IGNORE_UNSPECIFIED {
		return false
	}
	text := rules.GetString()
	return rules.GetRepeated().GetMinItems() > 0 || text.GetMinLen() > 0 ||
		len(text.GetIn()) > 0 && !slices.Contains(text.GetIn(), "") ||
		!regexp.MustCompile(text.GetPattern()).MatchString("")
}

func needsMember(oneof protoreflect.OneofDescriptor) bool {
	return proto.GetExtension(oneof.Options(), validate.E_Oneof).(*validate.OneofRules).GetRequired()
}

// constrained adds to schema the bounds that rules set. Rules that spare some values are left out, so that it
// refuses nothing valid.
func constrained(schema object, rules *validate.FieldRules) object {
	all := rules.ProtoReflect()
	typed := all.WhichOneof(all.Descriptor().Oneofs().ByName("type"))
	if typed == nil || rules.GetIgnore() != validate.Ignore_IGNORE_UNSPECIFIED {
		return schema
	}
	set := all.Get(typed).Message()
	for _, rule := range each(set.Descriptor().Fields()) {
		if keyword, ok := keywords[rule.Name()]; ok && set.Has(rule) && rule.Message() == nil {
			schema[keyword] = set.Get(rule).Interface()
		}
	}
	return schema
}

// collected returns the schema of a field, given that of one of its values.
func collected(field protoreflect.FieldDescriptor, one object) object {
	switch {
	case field.IsList():
		return constrained(object{"type": "array", "items": one}, rulesOf(field))
	case field.IsMap():
		return constrained(object{"type": "object", "additionalProperties": one}, rulesOf(field))
	default:
		return one
	}
}
