package openai

import (
	"bytes"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/fault"
)

// decode reads a request's body. Its error names the field, or the line and column of bad syntax.
func decode(body []byte, into any, options ...json.Options) error {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	err := json.Unmarshal(body, into, options...)
	if err == nil {
		return nil
	}
	misfit, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return apijson.Explain(body, err)
	case misfit.JSONPointer == "":
		return wire.Invalid("the body must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return badField(paramOf(misfit.JSONPointer), "no such field")
	default:
		return badField(paramOf(misfit.JSONPointer), "must be %s", wanted(misfit.GoType))
	}
}

// decodeStrictly refuses unknown fields, for the calls that cannot pass them on.
func decodeStrictly(body []byte, into any) error {
	return decode(body, into, json.RejectUnknownMembers(true))
}

// paramOf turns /messages/0/role into messages[0].role.
func paramOf(pointer jsontext.Pointer) string {
	var param string
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			param += "[" + token + "]"
		} else {
			param += "." + token
		}
	}
	return fault.Clip(strings.TrimPrefix(param, "."), 200)
}

func wanted(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	if union, ok := reflect.Zero(t).Interface().(interface{ forms() string }); ok {
		return union.forms()
	}
	switch t.Kind() {
	case reflect.String:
		return "a text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Int32, reflect.Uint32:
		return "a whole number in its range"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// texts is one text, or a list of them.
type texts []string

func (texts) forms() string { return "a text or a list of texts" }

func (t *texts) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		*t = make(texts, 1)
		return json.UnmarshalDecode(dec, &(*t)[0])
	case '[', 'n':
		return json.UnmarshalDecode(dec, (*[]string)(t))
	default:
		return errOtherForm
	}
}

var errOtherForm = errors.New("none of the field's forms")

// given reports whether a field is there and not null.
func given(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }
