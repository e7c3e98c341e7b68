package value

import (
	"iter"
	"maps"
	"slices"
)

// indexedFrom is the size at which a map finds a key faster than a scan does.
const indexedFrom = 12

// Object is a JSON object whose keys stay in the order in which they were first set.
// The zero Object is empty, and a nil *Object reads as empty.
type Object struct {
	members []member
	index   map[string]int
}

type member struct {
	key   string
	value Value
}

// NewObject returns an empty object with room for size keys.
func NewObject(size int) *Object {
	return &Object{members: make([]member, 0, size)}
}

// Len is the number of keys.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.members)
}

// Get returns the value of key, and whether the object has it.
func (o *Object) Get(key string) (Value, bool) {
	if i := o.find(key); i >= 0 {
		return o.members[i].value, true
	}
	return nil, false
}

// Set adds key or replaces its value, and returns o. Only an object's maker may call it.
func (o *Object) Set(key string, v Value) *Object {
	if i := o.find(key); i >= 0 {
		o.members[i].value = v
		return o
	}
	o.members = append(o.members, member{key, v})
	switch {
	case o.index != nil:
		o.index[key] = len(o.members) - 1
	case len(o.members) == indexedFrom:
		o.index = make(map[string]int, 2*indexedFrom)
		for i, m := range o.members {
			o.index[m.key] = i
		}
	}
	return o
}

// All yields the keys and their values in order.
func (o *Object) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i := range o.Len() {
			if !yield(o.members[i].key, o.members[i].value) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (o *Object) Keys() []string {
	keys := make([]string, 0, o.Len())
	for key := range o.All() {
		keys = append(keys, key)
	}
	return keys
}

// Clone returns a shallow copy that the caller may change.
func (o *Object) Clone() *Object {
	if o == nil {
		return &Object{}
	}
	return &Object{members: slices.Clone(o.members), index: maps.Clone(o.index)}
}

func (o *Object) find(key string) int {
	if o == nil {
		return -1
	}
	if o.index == nil {
		return slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
	}
	if i, ok := o.index[key]; ok {
		return i
	}
	return -1
}
