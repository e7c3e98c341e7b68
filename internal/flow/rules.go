package flow

import (
	"errors"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"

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
		path := r.writtenPath(violation.Proto.GetField())
		switch id := violation.Proto.GetRuleId(); {
		case r.doc.broken[path]:
		case id == "required":
			r.reject(path, "%s is missing or empty", label(path))
		default:
			demand := strings.TrimPrefix(violation.Proto.GetMessage(), "value ")
			r.reject(path, "%s is %s, but %s", label(path), fault.Quote(violation.FieldValue.String()), demand)
		}
	}
}

func (r *reporter) writtenPath(elements *validate.FieldPath) string {
	path, message := "", r.doc.Proto.ProtoReflect().Descriptor()
	for _, element := range elements.GetElements() {
		fields := fieldsOf(message)
		i := slices.IndexFunc(fields, func(f field) bool { return int32(f.Number()) == element.GetFieldNumber() })
		if i < 0 {
			break
		}
		path = fields[i].within(path)
		switch subscript := element.GetSubscript().(type) {
		case *validate.FieldPathElement_Index:
			path = join(path, subscript.Index)
		case *validate.FieldPathElement_StringKey:
			path = join(path, subscript.StringKey)
		}
		if message = fields[i].Message(); message == nil {
			break
		}
	}
	return path
}
