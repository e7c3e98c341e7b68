// Package apijson is the JSON form of the API's messages, as REST and the CLI's --json show it.
//
// It is protobuf's JSON mapping with the proto field names, except that a google.protobuf.Value
// field is read from and written to its _json twin. Its digits and the order of its keys
// therefore survive, and the twin itself never shows.
package apijson

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/rpc"
)

// Fields lists the fields that a message has in JSON: all but the twins.
func Fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	var shown []protoreflect.FieldDescriptor
	fields := message.Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); !isTwin(field) {
			shown = append(shown, field)
		}
	}
	return shown
}

// AlwaysPresent reports whether Marshal writes field even when it is empty, so that clients can loop over it unchecked.
func AlwaysPresent(field protoreflect.FieldDescriptor) bool {
	if !field.IsList() {
		return false
	}
	name := string(field.ContainingMessage().Name())
	if strings.HasSuffix(name, "Response") {
		return strings.HasPrefix(name, "List") || strings.HasPrefix(name, "Validate") || field.Name() == "results" || field.Name() == "findings"
	}
	return field.FullName() == "headrace.executor.v1.Run.approvals"
}

// twinOf returns the field that holds field's value as JSON text, or nil if there is none.
func twinOf(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if !rpc.IsValue(field) {
		return nil
	}
	fields := field.ContainingMessage().Fields()
	if next := field.Index() + 1; next < fields.Len() {
		twin := fields.Get(next)
		if plain, ok := strings.CutSuffix(string(twin.Name()), rpc.TwinSuffix); ok && plain == string(field.Name()) {
			return twin
		}
	}
	return nil
}

func isTwin(field protoreflect.FieldDescriptor) bool {
	return field.Index() > 0 && twinOf(field.ContainingMessage().Fields().Get(field.Index()-1)) != nil
}

// wellKnown reports whether a message is one of protobuf's own, which have JSON forms of their own.
func wellKnown(message protoreflect.MessageDescriptor) bool {
	return strings.HasPrefix(string(message.FullName()), "google.protobuf.")
}
