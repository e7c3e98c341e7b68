package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// PDF is the media type of the one kind of document that models read.
const PDF = "application/pdf"

const (
	reasonAttachment = "UNSUPPORTED_FILE"
	byteOrderMark    = "\uFEFF"
)

// Lenient spares the JSON codec its bookkeeping of names, and turns a broken character into U+FFFD.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var ordered = json.JoinOptions(Lenient, json.Deterministic(true))

// Show says how a model is shown a file in a message of some role: as an image or a PDF of the media type, or else as the text.
func Show(file *modelv1.Attachment, role string) (mediaType, text string, err error) {
	mediaType, _, _ = strings.Cut(strings.ToLower(file.GetMediaType()), ";")
	mediaType = strings.TrimSpace(mediaType)
	switch data := file.GetData(); {
	case mediaType == PDF, strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml":
		if role != "user" {
			return "", "", fault.Invalid(reasonAttachment, "file %s: only a user's message may hold an image or a PDF", fault.Quote(file.GetName()))
		}
		return strings.Replace(mediaType, "image/jpg", "image/jpeg", 1), "", nil
	// The bytes decide what is text: source code and data come under countless media types.
	case utf8.Valid(data) && bytes.IndexByte(data, 0) < 0:
		return "", fmt.Sprintf("<file name=%q>\n%s\n</file>", file.GetName(), bytes.TrimPrefix(data, []byte(byteOrderMark))), nil
	default:
		return "", "", fault.Invalid(reasonAttachment, "file %s (%s) cannot be shown to a model; send an image, a PDF or UTF-8 text",
			fault.Quote(file.GetName()), fault.Clip(cmp.Or(mediaType, "no media type"), 100))
	}
}

// SealOf returns the data of a part's seal if this API made it, and otherwise nil.
func SealOf(part *modelv1.Part, api string) []byte {
	if part.GetSeal().GetProvider() != api {
		return nil
	}
	return part.GetSeal().GetData()
}

// Arguments returns an earlier call's arguments as a JSON object. Anything else that a model wrote is wrapped in one.
func Arguments(call *modelv1.ToolCall) jsontext.Value {
	text := cmp.Or(strings.TrimSpace(call.GetArgumentsJson()), "{}")
	if arguments := jsontext.Value(text); arguments.Kind() == '{' && arguments.IsValid() {
		return arguments
	}
	wrapped, _ := json.Marshal(map[string]string{"invalid_arguments": text}, Lenient) // A string always encodes.
	return wrapped
}

// Parameters returns a tool's schema, which is that of an object even if the tool gave none.
func (e *Endpoint) Parameters(tool *modelv1.Tool) (*value.Object, error) {
	schema, err := e.ParseObject("the parameters of the tool "+fault.Quote(tool.GetName()), cmp.Or(tool.GetParametersJson(), "{}"))
	if err != nil {
		return nil, err
	}
	if _, ok := schema.Get("type"); !ok {
		schema.Set("type", "object")
	}
	if _, ok := schema.Get("properties"); !ok {
		schema.Set("properties", value.NewObject(0))
	}
	return schema, nil
}

// ParseObject reads a field of a request that holds a JSON object.
func (e *Endpoint) ParseObject(field, text string) (*value.Object, error) {
	parsed, err := e.Limits.Values().Parse([]byte(text))
	if err != nil {
		return nil, fault.Invalid(ReasonInvalid, "%s: %v", field, err)
	}
	fields, ok := parsed.(*value.Object)
	if !ok {
		return nil, fault.Invalid(ReasonInvalid, "%s: must be a JSON object, not %s", field, value.TypeName(parsed))
	}
	return fields, nil
}

// Options returns a request's own fields for the provider, or nil. They must not include the reserved ones.
func (e *Endpoint) Options(req *modelv1.ChatRequest, reserved ...string) (*value.Object, error) {
	if req.GetOptionsJson() == "" {
		return nil, nil
	}
	options, err := e.ParseObject("options_json", req.GetOptionsJson())
	for _, name := range reserved {
		if _, ok := options.Get(name); ok {
			return nil, fault.Invalid(ReasonInvalid, "options must not set %q, which is a field of its own", name)
		}
	}
	return options, err
}

// Encode returns a body's JSON with options, which may be nil, laid over its fields. A null takes a field away.
func Encode(body map[string]any, options *value.Object) ([]byte, error) {
	for name, option := range options.All() {
		if option == nil {
			delete(body, name)
		} else {
			body[name] = Raw(option)
		}
	}
	return json.Marshal(body, ordered)
}

// Raw returns a value in the form that Encode writes with its keys in order.
func Raw(v value.Value) jsontext.Value { return jsontext.Value(value.JSON(v)) }
