package apijson

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

func (d decoder) scalar(field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	token, err := d.ReadToken()
	if err != nil {
		return protoreflect.Value{}, err
	}
	kind := token.Kind()
	switch field.Kind() {
	case protoreflect.StringKind:
		if kind != '"' {
			return protoreflect.Value{}, expected("a string", kind)
		}
		return protoreflect.ValueOfString(token.String()), nil
	case protoreflect.BoolKind:
		if kind != 't' && kind != 'f' {
			return protoreflect.Value{}, expected("true or false", kind)
		}
		return protoreflect.ValueOfBool(token.Bool()), nil
	case protoreflect.BytesKind:
		data, err := base64.StdEncoding.DecodeString(token.String())
		if kind != '"' || err != nil {
			return protoreflect.Value{}, &misfit{cause: "expected a string in base64"}
		}
		return protoreflect.ValueOfBytes(data), nil
	case protoreflect.EnumKind:
		return enum(field.Enum().Values(), token)
	default:
		if kind != '0' && kind != '"' {
			return protoreflect.Value{}, expected("a number", kind)
		}
		return number(field.Kind(), token.String())
	}
}

func enum(values protoreflect.EnumValueDescriptors, token jsontext.Token) (protoreflect.Value, error) {
	text := token.String()
	if known := values.ByName(protoreflect.Name(text)); known != nil {
		return protoreflect.ValueOfEnum(known.Number()), nil
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(n)), nil
	}
	var names []string
	for i := 1; i < values.Len(); i++ { // The first stands for none.
		names = append(names, string(values.Get(i).Name()))
	}
	return protoreflect.Value{}, &misfit{cause: "unknown value " + fault.Quote(text) + suggest.HintOrList(text, names)}
}

func number(kind protoreflect.Kind, text string) (protoreflect.Value, error) {
	float, err := strconv.ParseFloat(text, 64)
	digits := text
	if err == nil && float == math.Trunc(float) && math.Abs(float) < 1<<53 {
		digits = strconv.FormatInt(int64(float), 10) // 3.0 and 1e3 are whole numbers too.
	}
	var v protoreflect.Value
	switch kind {
	case protoreflect.DoubleKind:
		v = protoreflect.ValueOfFloat64(float)
	case protoreflect.FloatKind:
		float, err = strconv.ParseFloat(text, 32)
		v = protoreflect.ValueOfFloat32(float32(float))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		var n int64
		n, err = strconv.ParseInt(digits, 10, 32)
		v = protoreflect.ValueOfInt32(int32(n))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		var n uint64
		n, err = strconv.ParseUint(digits, 10, 32)
		v = protoreflect.ValueOfUint32(uint32(n))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		var n uint64
		n, err = strconv.ParseUint(digits, 10, 64)
		v = protoreflect.ValueOfUint64(n)
	default:
		var n int64
		n, err = strconv.ParseInt(digits, 10, 64)
		v = protoreflect.ValueOfInt64(n)
	}
	if err != nil {
		return v, &misfit{cause: fmt.Sprintf("%s is not a valid %s", fault.Quote(text), kind)}
	}
	return v, nil
}

// expected names what was found by its type alone, since the value may be a secret.
func expected(want string, got jsontext.Kind) error {
	return &misfit{cause: "expected " + want + ", not " + kindName(got)}
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 'n':
		return "null"
	default:
		return "a boolean"
	}
}
