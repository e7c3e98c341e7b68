package apijson

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Marshal encodes m on one line, with its fields in the order of their declaration and map keys sorted.
// Absent fields are left out, except those that are AlwaysPresent. It fails if a twin does not hold JSON.
func Marshal(m proto.Message) ([]byte, error) {
	return Append(make([]byte, 0, 512), m)
}

// Append is Marshal, appended to dst.
func Append(dst []byte, m proto.Message) ([]byte, error) {
	e := encoder{out: dst}
	e.message(m.ProtoReflect())
	if e.err != nil {
		return nil, e.err
	}
	return e.out, nil
}

type encoder struct {
	out []byte
	err error
}

func (e *encoder) message(m protoreflect.Message) {
	if wellKnown(m.Descriptor()) {
		e.wellKnown(m.Interface())
		return
	}
	e.out = append(e.out, '{')
	e.members(m)
	e.out = append(e.out, '}')
}

func (e *encoder) members(m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	for i := 0; i < fields.Len(); i++ {
		field := fields.Get(i)
		if twin := twinOf(field); twin != nil {
			i++
			if text := m.Get(twin).String(); text != "" {
				e.name(string(field.Name()))
				e.compact(text, twin.FullName())
				continue
			}
		}
		if !m.Has(field) && !AlwaysPresent(field) {
			continue
		}
		e.name(string(field.Name()))
		switch v := m.Get(field); {
		case field.IsList():
			e.list(field, v.List())
		case field.IsMap():
			e.entries(field.MapValue(), v.Map())
		default:
			e.single(field, v)
		}
	}
}

func (e *encoder) name(name string) {
	if e.out[len(e.out)-1] != '{' {
		e.out = append(e.out, ',')
	}
	e.quote(name)
	e.out = append(e.out, ':')
}

func (e *encoder) quote(text string) {
	// The only error reports invalid UTF-8, which has been replaced by then.
	e.out, _ = jsontext.AppendQuote(e.out, text)
}

func (e *encoder) compact(text string, of protoreflect.FullName) {
	out, err := jsontext.AppendFormat(e.out, []byte(text), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		e.err = fmt.Errorf("%s does not hold JSON: %w", of, err)
		return
	}
	e.out = out
}

func (e *encoder) list(field protoreflect.FieldDescriptor, list protoreflect.List) {
	e.out = append(e.out, '[')
	for i := range list.Len() {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		e.single(field, list.Get(i))
	}
	e.out = append(e.out, ']')
}

func (e *encoder) entries(field protoreflect.FieldDescriptor, entries protoreflect.Map) {
	keys := make([]protoreflect.MapKey, 0, entries.Len())
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	e.out = append(e.out, '{')
	for _, key := range keys {
		e.name(key.String())
		e.single(field, entries.Get(key))
	}
	e.out = append(e.out, '}')
}

func (e *encoder) single(field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch field.Kind() {
	case protoreflect.StringKind:
		e.quote(v.String())
	case protoreflect.MessageKind, protoreflect.GroupKind:
		e.message(v.Message())
	case protoreflect.BoolKind:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(v.Enum()); known != nil {
			e.quote(string(known.Name()))
		} else {
			e.out = strconv.AppendInt(e.out, int64(v.Enum()), 10)
		}
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case protoreflect.FloatKind:
		e.float(v.Float(), 32)
	case protoreflect.DoubleKind:
		e.float(v.Float(), 64)
	case protoreflect.BytesKind:
		e.quote(base64.StdEncoding.EncodeToString(v.Bytes()))
	default: // The mapping writes 64-bit integers as strings.
		e.quote(v.String())
	}
}

func (e *encoder) float(n float64, bits int) {
	switch {
	case math.IsNaN(n):
		e.quote("NaN")
	case math.IsInf(n, 1):
		e.quote("Infinity")
	case math.IsInf(n, -1):
		e.quote("-Infinity")
	default:
		e.out = strconv.AppendFloat(e.out, n, 'g', -1, bits)
	}
}

func (e *encoder) wellKnown(m proto.Message) {
	switch m := m.(type) {
	case *timestamppb.Timestamp:
		e.out = append(m.AsTime().AppendFormat(append(e.out, '"'), "2006-01-02T15:04:05.999999999Z07:00"), '"')
	case *anypb.Any:
		e.out = append(e.out, `{"@type":`...)
		e.quote(m.GetTypeUrl())
		// A newer service may send a type that this build lacks. Its name alone is better than no reply.
		if held, err := m.UnmarshalNew(); err == nil && wellKnown(held.ProtoReflect().Descriptor()) {
			e.name("value")
			e.wellKnown(held)
		} else if err == nil {
			e.members(held.ProtoReflect())
		}
		e.out = append(e.out, '}')
	default:
		text, err := protojson.Marshal(m)
		if err != nil {
			e.err = err
			return
		}
		e.compact(string(text), proto.MessageName(m))
	}
}
