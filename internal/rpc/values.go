package rpc

import (
	"math"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// TwinSuffix ends the name of a field that holds, as JSON text, the value of the google.protobuf.Value field before it.
const TwinSuffix = "_json"

// A caller who sends this header gets no google.protobuf.Value, which costs more than the rest of a call when it is large.
const valuesHeader, twinsOnly = "headrace-values", "json"

// IsValue reports whether field is a google.protobuf.Value. Its twin is the message's next field.
func IsValue(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Value"
}

func valuesToJSON(req protoreflect.Message) error {
	fields := req.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Message() == nil || field.IsMap() || !req.Has(field) {
			continue
		}
		if !IsValue(field) {
			if err := innerValuesToJSON(field, req.Get(field)); err != nil {
				return err
			}
			continue
		}
		twin := fields.Get(i + 1)
		if req.Has(twin) {
			return fault.Invalid("INVALID_REQUEST", "set %s or %s, not both", field.Name(), twin.Name())
		}
		given := req.Get(field).Message().Interface().(*structpb.Value)
		// A string, the usual input, needs no detour through protojson.
		if text, ok := given.GetKind().(*structpb.Value_StringValue); ok {
			req.Set(twin, protoreflect.ValueOfString(string(value.JSON(text.StringValue))))
		} else if encoded, err := protojson.Marshal(given); err == nil {
			req.Set(twin, protoreflect.ValueOfString(string(encoded)))
		} else {
			return fault.Invalid("INVALID_REQUEST", "%s is not a JSON value: %v", field.Name(), err)
		}
		req.Clear(field)
	}
	return nil
}

func innerValuesToJSON(field protoreflect.FieldDescriptor, held protoreflect.Value) (err error) {
	switch {
	case !mayHoldValue(field.Message()):
	case field.IsList():
		for i := 0; i < held.List().Len() && err == nil; i++ {
			err = valuesToJSON(held.List().Get(i).Message())
		}
	default:
		err = valuesToJSON(held.Message())
	}
	return err
}

// holdsValues remembers, by descriptor, whether a message has a Value at any depth. Most have none, and need no walk.
var holdsValues sync.Map

func mayHoldValue(message protoreflect.MessageDescriptor) bool {
	known, ok := holdsValues.Load(message)
	if !ok {
		known = reachesValue(message, map[protoreflect.MessageDescriptor]bool{})
		holdsValues.Store(message, known)
	}
	return known.(bool)
}

func reachesValue(message protoreflect.MessageDescriptor, seen map[protoreflect.MessageDescriptor]bool) bool {
	seen[message] = true
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if inner := field.Message(); inner != nil && (IsValue(field) || !seen[inner] && reachesValue(inner, seen)) {
			return true
		}
	}
	return false
}

func valuesFromJSON(reply protoreflect.Message) {
	if !mayHoldValue(reply.Descriptor()) {
		return
	}
	fields := reply.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.Message() == nil || field.IsMap():
		case IsValue(field):
			if text := reply.Get(fields.Get(i + 1)).String(); text != "" {
				v, _ := value.Parse([]byte(text)) // Services write only sound JSON.
				reply.Set(field, protoreflect.ValueOfMessage(toProto(v).ProtoReflect()))
			}
		case !reply.Has(field):
		case field.IsList():
			list := reply.Get(field).List()
			for j := range list.Len() {
				valuesFromJSON(list.Get(j).Message())
			}
		default:
			valuesFromJSON(reply.Get(field).Message())
		}
	}
}

func toProto(v value.Value) *structpb.Value {
	switch v := v.(type) {
	case bool:
		return structpb.NewBoolValue(v)
	case string:
		return structpb.NewStringValue(v)
	case value.Number:
		if n, _ := v.Float64(); !math.IsInf(n, 0) {
			return structpb.NewNumberValue(n)
		}
		return structpb.NewStringValue(string(v))
	case []value.Value:
		items := make([]*structpb.Value, len(v))
		for i, item := range v {
			items[i] = toProto(item)
		}
		return structpb.NewListValue(&structpb.ListValue{Values: items})
	case *value.Object:
		fields := make(map[string]*structpb.Value, v.Len())
		for key, item := range v.All() {
			fields[key] = toProto(item)
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: fields})
	default:
		return structpb.NewNullValue()
	}
}
