package rpc

import (
	"errors"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/fault"
)

// TooLarge refuses a request over the limit.
func TooLarge(limit int) *fault.Error {
	return fault.Invalid("REQUEST_TOO_LARGE", "the request is larger than the limit of %d bytes (--max-request-bytes)", limit)
}

func validate(req proto.Message) error {
	var violations []*errdetails.BadRequest_FieldViolation
	err := protovalidate.Validate(req)
	if invalid, ok := errors.AsType[*protovalidate.ValidationError](err); ok {
		for _, v := range invalid.Violations {
			violations = append(violations, &errdetails.BadRequest_FieldViolation{
				Field: protovalidate.FieldPathString(v.Proto.GetField()), Description: v.Proto.GetMessage(),
			})
		}
	} else if err != nil {
		return err
	}
	// Names and ids are looked up in SQL, where PostgreSQL refuses NUL. JSON text holds it only escaped.
	req.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if field.Kind() == protoreflect.StringKind && !field.IsList() && strings.ContainsRune(v.String(), 0) {
			violations = append(violations, &errdetails.BadRequest_FieldViolation{Field: field.TextName(), Description: "must not hold a NUL character"})
		}
		return true
	})
	if len(violations) == 0 {
		return nil
	}
	causes := make([]string, len(violations))
	for i, v := range violations {
		causes[i] = v.GetField() + ": " + v.GetDescription()
	}
	refusal := fault.Invalid("INVALID_REQUEST", "%s", strings.Join(causes, "; "))
	refusal.Details = []proto.Message{&errdetails.BadRequest{FieldViolations: violations}}
	return refusal
}
