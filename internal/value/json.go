package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits bounds a value that comes from outside. A zero field means no limit.
type Limits struct {
	Nesting   int // levels of lists and objects
	ListItems int // items in one list
}

var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	buffers  = sync.Pool{New: func() any { return new([]byte) }}
)

// Parse decodes JSON that Headrace wrote itself, without limits.
func Parse(data []byte) (Value, error) {
	return Limits{}.Parse(data)
}

// Parse decodes one JSON value. Of two equal keys the later one wins.
func (l Limits) Parse(data []byte) (Value, error) {
	v, rest, err := l.ParsePrefix(data)
	if err == nil && len(bytes.TrimLeft(rest, " \t\r\n")) > 0 {
		return nil, fmt.Errorf("unexpected text after the value, at byte %d", len(data)-len(rest))
	}
	return v, err
}

// ParsePrefix decodes the JSON value that data starts with, and returns what follows it.
func (l Limits) ParsePrefix(data []byte) (v Value, rest []byte, err error) {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if v, err = l.read(dec); err != nil {
		return nil, nil, describe(err)
	}
	return v, data[dec.InputOffset():], nil
}

func describe(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	}
	return err
}

func (l Limits) read(dec *jsontext.Decoder) (Value, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	if l.Nesting > 0 && dec.StackDepth() > l.Nesting {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d (--max-nesting)", l.Nesting)
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return l.readList(dec)
	case '{':
		return l.readObject(dec)
	default:
		return nil, nil
	}
}

func (l Limits) readList(dec *jsontext.Decoder) (Value, error) {
	list := []Value{}
	for dec.PeekKind() != ']' {
		item, err := l.read(dec)
		if err != nil {
			return nil, err
		}
		if list = append(list, item); l.ListItems > 0 && len(list) > l.ListItems {
			return nil, fmt.Errorf("a list has more than the limit of %d items (--max-list-items)", l.ListItems)
		}
	}
	_, err := dec.ReadToken()
	return list, err
}

func (l Limits) readObject(dec *jsontext.Decoder) (Value, error) {
	object := &Object{}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		item, err := l.read(dec)
		if err != nil {
			return nil, err
		}
		object.Set(key, item)
	}
	_, err := dec.ReadToken()
	return object, err
}

// JSON encodes v compactly, with keys in their own order.
func JSON(v Value) []byte {
	return encode(v, false, bytes.Clone)
}

// encode works in a buffer that has grown already, which spares a large value most of its copying.
func encode[T any](v Value, sorted bool, copyOf func([]byte) T) T {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = appendJSON((*buffer)[:0], v, sorted)
	return copyOf(*buffer)
}

// AppendJSON is JSON, appended to dst.
func AppendJSON(dst []byte, v Value) []byte {
	return appendJSON(dst, v, false)
}

// Text is v as a prompt or message shows it: a string is itself, null is empty,
// and anything else is compact JSON with sorted keys.
func Text(v Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case Number:
		return string(v)
	default:
		return encode(v, true, func(json []byte) string { return string(json) })
	}
}

func appendJSON(dst []byte, v Value, sorted bool) []byte {
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...)
	case bool:
		return strconv.AppendBool(dst, v)
	case string:
		// The only error reports invalid UTF-8, which has been replaced by then.
		dst, _ = jsontext.AppendQuote(dst, v)
		return dst
	case Number:
		return append(dst, v...)
	case []Value:
		dst = append(dst, '[')
		for i, item := range v {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJSON(dst, item, sorted)
		}
		return append(dst, ']')
	case *Object:
		return appendObject(dst, v, sorted)
	default:
		panic(fmt.Sprintf("value: %T is not a JSON value", v))
	}
}

func appendObject(dst []byte, object *Object, sorted bool) []byte {
	if object.Len() == 0 {
		return append(dst, "{}"...)
	}
	members := object.members
	if byKey := func(a, b member) int { return strings.Compare(a.key, b.key) }; sorted && !slices.IsSortedFunc(members, byKey) {
		members = slices.Clone(members)
		slices.SortFunc(members, byKey)
	}
	separator := byte('{')
	for _, m := range members {
		dst, _ = jsontext.AppendQuote(append(dst, separator), m.key)
		dst = appendJSON(append(dst, ':'), m.value, sorted)
		separator = ','
	}
	return append(dst, '}')
}

// FirstField returns the JSON of the first value in a JSON object, without decoding it, or nil if there is none.
func FirstField(object []byte) []byte {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	if open, _ := dec.ReadToken(); open.Kind() != '{' || dec.PeekKind() != '"' || dec.SkipValue() != nil {
		return nil
	}
	first, _ := dec.ReadValue()
	return first
}
