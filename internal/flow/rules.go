package flow

import (
	"errors"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/fault"
)

// checkRules applies the protovalidate rules of the document's messages.
func (r *reporter) checkRules() {
	filled := proto.CloneOf(r.doc.Proto)
	fillDefaults(filled.ProtoReflect())
	err := protovalidate.Validate(filled)
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		if err != nil {
			r.report("", "%v", err)
		}
		return
	}
	for _, violation := range invalid.Violations {
		at := r.locateRule(violation.Proto.GetField())
		switch id := violation.Proto.GetRuleId(); {
		case at.hidden || r.doc.broken[at.path]:
		case at.oneof != nil:
			r.demandOne(at.path, fieldNames(at.oneof.Fields()))
		case id == "required" || id == "string.min_len":
			r.reject(at.path, "%s is missing or empty", label(at.path))
		default:
			demand := strings.TrimPrefix(violation.Proto.GetMessage(), "value ")
			switch given := violation.FieldValue.Interface().(type) {
			case interface{ Len() int }:
				r.reject(at.path, "%s has %d entries, but %s", label(at.path), given.Len(), demand)
			case protoreflect.Message, nil:
				r.reject(at.path, "%s %s", label(at.path), demand)
			default:
				r.reject(at.path, "%s is %s, but %s", label(at.path), fault.Quote(violation.FieldValue.String()), demand)
			}
		}
	}
}

func (r *reporter) demandOne(path string, names []string) {
	attempted := func(name string) bool { return r.doc.broken[join(path, name)] }
	if !attempted(unknownField) && !slices.ContainsFunc(names, attempted) {
		r.report(path, "one of these is needed: %s", strings.Join(names, ", "))
		r.doc.broken[join(path, unknownField)] = true
	}
}

// ruleSite is what a rule applies to.
type ruleSite struct {
	// path is where it is written. For a oneof, that is the mapping that holds it.
	path  string
	oneof protoreflect.OneofDescriptor
	// hidden is true for an inline message's field that cannot be written, as a holder has one of the same name.
	hidden bool
}

func (r *reporter) locateRule(elements *validate.FieldPath) (at ruleSite) {
	message := r.doc.Proto.ProtoReflect().Descriptor()
	var holders []field
	for _, element := range elements.GetElements() {
		fields := fieldsOf(message)
		i := slices.IndexFunc(fields, func(f field) bool { return int32(f.Number()) == element.GetFieldNumber() })
		if i < 0 {
			at.oneof = message.Oneofs().ByName(protoreflect.Name(element.GetFieldName()))
			break
		}
		if fields[i].inline {
			holders = append(holders, fields...)
		} else {
			at.hidden = at.hidden || slices.ContainsFunc(holders, func(f field) bool { return !f.inline && f.Name() == fields[i].Name() })
			holders = nil
		}
		at.path = fields[i].within(at.path)
		switch subscript := element.GetSubscript().(type) {
		case *validate.FieldPathElement_Index:
			at.path = join(at.path, subscript.Index)
		case *validate.FieldPathElement_StringKey:
			at.path = join(at.path, subscript.StringKey)
		}
		if message = fields[i].Message(); message == nil {
			break
		}
	}
	return at
}
