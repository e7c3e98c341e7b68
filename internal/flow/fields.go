package flow

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/tree"
)

// field is a proto field with its options.
type field struct {
	protoreflect.FieldDescriptor
	info    *flowv1.FieldInfo
	choices []string
	// inline fields have no step of their own in a path. A document's kind is one.
	inline bool
	// choice is the oneof that it is in, if any. That of an optional field does not count.
	choice protoreflect.OneofDescriptor
}

var described sync.Map // fields by message descriptor

func fieldsOf(message protoreflect.MessageDescriptor) []field {
	if known, ok := described.Load(message); ok {
		return known.([]field)
	}
	fields := make([]field, message.Fields().Len())
	for i := range fields {
		fd := message.Fields().Get(i)
		rules := proto.GetExtension(fd.Options(), validate.E_Field).(*validate.FieldRules)
		if fd.IsList() {
			rules = rules.GetRepeated().GetItems()
		}
		info := proto.GetExtension(fd.Options(), flowv1.E_Field).(*flowv1.FieldInfo)
		fields[i] = field{fd, info, rules.GetString().GetIn(), info.GetInline() || fd.ContainingOneof() == documentKinds(), nil}
		if oneof := fd.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			fields[i].choice = oneof
		}
	}
	described.Store(message, fields)
	return fields
}

// eachField visits m's fields in order, but of a oneof only the one that is set. A node has dozens of kinds.
func eachField(m protoreflect.Message) iter.Seq[field] {
	return func(yield func(field) bool) {
		var oneof protoreflect.OneofDescriptor
		var chosen protoreflect.FieldDescriptor
		for _, f := range fieldsOf(m.Descriptor()) {
			if f.choice != nil && f.choice != oneof {
				oneof, chosen = f.choice, m.WhichOneof(f.choice)
			}
			if (f.choice == nil || f.FieldDescriptor == chosen) && !yield(f) {
				return
			}
		}
	}
}

func (f field) within(path string) string {
	if f.inline {
		return path
	}
	return join(path, f.Name())
}

func fieldNames(fields protoreflect.FieldDescriptors) []string {
	names := make([]string, fields.Len())
	for i := range names {
		names[i] = string(fields.Get(i).Name())
	}
	return names
}

// eachString visits every string that is set in m, at any depth, with the path at which it was written.
func eachString(m protoreflect.Message, path string, visit func(f field, path, text string)) {
	for f := range eachField(m) {
		if !m.Has(f.FieldDescriptor) {
			continue
		}
		one := func(v protoreflect.Value, path string) {
			switch v := v.Interface().(type) {
			case string:
				visit(f, path, v)
			case protoreflect.Message:
				eachString(v, path, visit)
			}
		}
		switch v := m.Get(f.FieldDescriptor); {
		case f.IsList():
			for i := range v.List().Len() {
				one(v.List().Get(i), join(f.within(path), i))
			}
		case f.IsMap():
			entries := map[string]protoreflect.Value{}
			v.Map().Range(func(key protoreflect.MapKey, item protoreflect.Value) bool {
				entries[key.String()] = item
				return true
			})
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				one(entries[key], join(f.within(path), key))
			}
		default:
			one(v, f.within(path))
		}
	}
}

// fillDefaults sets, at any depth, each absent field that has a default.
func fillDefaults(m protoreflect.Message) {
	for f := range eachField(m) {
		switch has := m.Has(f.FieldDescriptor); {
		case !has && f.info.GetDefault() != "":
			v, problem := scalar(&tree.Node{Kind: tree.String, Text: f.info.GetDefault()}, f, f.FieldDescriptor)
			if problem != "" {
				panic("the default of " + string(f.FullName()) + " " + problem)
			}
			m.Set(f.FieldDescriptor, v)
		case !has || f.Message() == nil || f.IsMap():
		case f.IsList():
			for list, i := m.Get(f.FieldDescriptor).List(), 0; i < list.Len(); i++ {
				fillDefaults(list.Get(i).Message())
			}
		default:
			fillDefaults(m.Get(f.FieldDescriptor).Message())
		}
	}
}
