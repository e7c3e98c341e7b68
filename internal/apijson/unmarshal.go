package apijson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

const (
	byteOrderMark = "\uFEFF"
	jsonSpace     = " \t\r\n"
)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Unmarshal replaces m with the JSON object in data. Blank data is an empty object, a leading
// byte-order mark is ignored, and null leaves a field absent unless the field takes any value.
// Its errors are INVALID_REQUEST faults that name the field, or the line and column of bad syntax.
func Unmarshal(data []byte, m proto.Message) error {
	proto.Reset(m)
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if len(bytes.TrimLeft(data, jsonSpace)) == 0 {
		return nil
	}
	d := decoder{decoders.Get().(*jsontext.Decoder)}
	defer decoders.Put(d.Decoder)
	// Within a value the later of two equal keys wins. Fields are checked for repeats as they are read.
	d.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if err := d.message(m.ProtoReflect()); err != nil {
		return Explain(data, err)
	}
	if rest := bytes.TrimLeft(data[d.InputOffset():], jsonSpace); len(rest) > 0 {
		return malformed(data, len(data)-len(rest), "unexpected text after the object")
	}
	return nil
}

// misfit is sound JSON that does not fit the message. Its path grows as it travels outwards.
type misfit struct{ path, cause string }

func (m *misfit) Error() string {
	if m.path == "" {
		return m.cause
	}
	return m.path[1:] + ": " + m.cause
}

func within(step string, err error) error {
	if m, ok := errors.AsType[*misfit](err); ok {
		m.path = step + m.path
	}
	return err
}

// deepestRead is just short of the depth at which the decoder gives up.
const deepestRead = 9990

// Explain words an error from reading data as an INVALID_REQUEST fault, with the line and column of bad syntax.
func Explain(data []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed(data, len(data), "it ends too early")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Count(string(syntax.JSONPointer), "/") >= deepestRead {
			return fault.Invalid("INVALID_REQUEST", "the body is nested far deeper than a value may be (--max-nesting)")
		}
		return malformed(data, int(syntax.ByteOffset), syntax.Err.Error())
	}
	return fault.Invalid("INVALID_REQUEST", "%v", err)
}

func malformed(data []byte, offset int, cause string) error {
	before := data[:min(offset, len(data))]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fault.Invalid("INVALID_REQUEST", "the body is not valid JSON: line %d, column %d: %s", line, column, cause)
}

type decoder struct{ *jsontext.Decoder }

// each reads an object or a list, and calls item at the start of each member.
func (d decoder) each(opening, closing jsontext.Kind, item func() error) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != opening {
		return expected(kindName(opening), token.Kind())
	}
	for d.PeekKind() != closing {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}

func (d decoder) message(m protoreflect.Message) error {
	if wellKnown(m.Descriptor()) {
		text, err := d.ReadValue()
		if err == nil && protojson.Unmarshal(text, m.Interface()) != nil {
			return &misfit{cause: fmt.Sprintf("%s is not a valid %s", fault.Clip(string(text), 120), m.Descriptor().Name())}
		}
		return err
	}
	seen := make([]int, 0, 16)
	return d.each('{', '}', func() error {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		field := m.Descriptor().Fields().ByName(protoreflect.Name(name))
		if field == nil || isTwin(field) {
			return unknown(m.Descriptor(), name)
		}
		if slices.Contains(seen, field.Index()) {
			return &misfit{cause: fmt.Sprintf("the field %q is given twice", name)}
		}
		seen = append(seen, field.Index())
		if err := d.field(m, field); err != nil {
			return within("."+name, err)
		}
		return nil
	})
}

func unknown(message protoreflect.MessageDescriptor, name string) error {
	var names []string
	for _, field := range Fields(message) {
		names = append(names, string(field.Name()))
	}
	return &misfit{cause: "unknown field " + fault.Quote(name) + suggest.HintOrList(name, names)}
}

func (d decoder) field(m protoreflect.Message, field protoreflect.FieldDescriptor) error {
	if twin := twinOf(field); twin != nil {
		text, err := d.ReadValue()
		m.Set(twin, protoreflect.ValueOfString(string(text)))
		return err
	}
	if d.PeekKind() == 'n' {
		return d.SkipValue()
	}
	if oneof := field.ContainingOneof(); oneof != nil && m.WhichOneof(oneof) != nil {
		return &misfit{cause: fmt.Sprintf("cannot be given together with %q", m.WhichOneof(oneof).Name())}
	}
	switch {
	case field.IsList():
		return d.list(field, m.Mutable(field).List())
	case field.IsMap():
		return d.entries(field, m.Mutable(field).Map())
	}
	v, err := d.single(field, func() protoreflect.Value { return m.NewField(field) })
	if err == nil {
		m.Set(field, v)
	}
	return err
}

func (d decoder) list(field protoreflect.FieldDescriptor, list protoreflect.List) error {
	return d.each('[', ']', func() error {
		v, err := d.single(field, list.NewElement)
		if err != nil {
			return within(fmt.Sprintf("[%d]", list.Len()), err)
		}
		list.Append(v)
		return nil
	})
}

func (d decoder) entries(field protoreflect.FieldDescriptor, entries protoreflect.Map) error {
	return d.each('{', '}', func() error {
		key, err := d.scalar(field.MapKey())
		if err != nil {
			return err
		}
		v, err := d.single(field.MapValue(), entries.NewValue)
		if err != nil {
			return within("["+fault.Quote(key.String())+"]", err)
		}
		entries.Set(key.MapKey(), v)
		return nil
	})
}

func (d decoder) single(field protoreflect.FieldDescriptor, newMessage func() protoreflect.Value) (protoreflect.Value, error) {
	if field.Message() == nil {
		return d.scalar(field)
	}
	v := newMessage()
	return v, d.message(v.Message())
}
