package jinja

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/headrace-dev/headrace/internal/value"
)

// indexedFrom is the size at which a map finds a key faster than a scan does.
const indexedFrom = 9

// dict keeps its keys in the order of insertion. Like a list, it copies its
// source from the scope when it first has to. A nil *dict reads as empty.
type dict struct {
	entries []entry
	index   map[any]int
	source  *value.Object
}

type entry struct {
	key, value any
	hash       any // equal for keys that Python holds equal
}

// compositeKey is the hash of a tuple or a large integer.
type compositeKey string

func (r *render) hash(key any) any {
	switch k := key.(type) {
	case string:
		r.scan(k)
		return key
	case markup:
		return r.hash(string(k))
	case bool:
		return number(k)
	case float64:
		if k == math.Trunc(k) && !math.IsInf(k, 0) {
			return r.hash(truncate(k))
		}
	case *big.Int:
		r.spend(len(k.Bits()))
		return compositeKey(k.Text(16))
	case undefined:
		return undefined{}
	case *tuple:
		r.enter()
		defer r.leave()
		return compositeKey(r.build(func() {
			for _, item := range k.items {
				r.spend(4)
				h := r.hash(item)
				text := fmt.Sprint(h)
				r.write(fmt.Sprintf("%T %d %s", h, len(text), text))
			}
		}))
	case nil, int, span, hugeNumber:
	default:
		panic(errorf("a value of type %s cannot be a key", typeName(key)))
	}
	return key
}

func (d *dict) len() int {
	if d == nil {
		return 0
	}
	return len(d.entries) + d.source.Len()
}

func (d *dict) all() []entry {
	if d == nil {
		return nil
	}
	if d.source != nil {
		d.entries = make([]entry, 0, d.source.Len())
		for name, v := range d.source.All() {
			var key any = name
			d.entries = append(d.entries, entry{key, adopt(v), key})
		}
		d.source = nil
	}
	return d.entries
}

func (d *dict) find(hash any) int {
	entries := d.all()
	if len(entries) < indexedFrom {
		return slices.IndexFunc(entries, func(e entry) bool { return e.hash == hash })
	}
	if d.index == nil {
		d.index = make(map[any]int, len(entries))
		for i, e := range entries {
			d.index[e.hash] = i
		}
	}
	if i, ok := d.index[hash]; ok {
		return i
	}
	return -1
}

func (d *dict) get(r *render, key any) (any, bool) {
	if name, ok := key.(string); ok && d != nil && d.source != nil {
		// Text cannot be changed, so reading it needs no copy.
		r.scan(name)
		v, found := d.source.Get(name)
		if _, isText := v.(string); isText || !found {
			return v, found
		}
	}
	if i := d.find(r.hash(key)); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

func (d *dict) set(r *render, key, v any) {
	hash := r.hash(key)
	if i := d.find(hash); i >= 0 {
		r.spend(1)
		d.entries[i].value = v
		return
	}
	r.checkItems(len(d.entries) + 1)
	r.spend(3) // an entry takes the memory of three list items
	if d.index != nil {
		d.index[hash] = len(d.entries)
	}
	d.entries = append(d.entries, entry{key, v, hash})
}

func (d *dict) remove(r *render, key any) (any, bool) {
	i := d.find(r.hash(key))
	if i < 0 {
		return nil, false
	}
	v := d.entries[i].value
	r.spend(len(d.entries) - i)
	delete(d.index, d.entries[i].hash)
	d.entries = slices.Delete(d.entries, i, i+1)
	for ; d.index != nil && i < len(d.entries); i++ {
		d.index[d.entries[i].hash] = i
	}
	if len(d.entries) < indexedFrom {
		d.index = nil
	}
	return v, true
}

func (d *dict) clone(r *render) *dict {
	r.spend(3 * d.len())
	return &dict{entries: slices.Clone(d.all())}
}

// update is Python's dict.update.
func (d *dict) update(r *render, a arguments) *dict {
	if len(a.positional) > 1 {
		panic(errorf("expected at most one dict or list of pairs, not %d", len(a.positional)))
	}
	for _, from := range a.positional {
		needDefined(from)
		if other, ok := from.(*dict); ok {
			from = &view{other, "items"}
		}
		for _, item := range r.items(from) {
			key, v := r.unpackPair(item)
			d.set(r, key, v)
		}
	}
	for _, e := range a.named.all() {
		d.set(r, e.key, e.value)
	}
	return d
}

func dictMethods() builtins {
	viewOf := func(kind string) *builtin {
		return positional(func(_ *render, v any, _ []any) any { return &view{receiver[*dict](v), kind} }, "")
	}
	return builtins{
		"keys":   viewOf("keys"),
		"values": viewOf("values"),
		"items":  viewOf("items"),
		"get": positional(func(r *render, v any, a []any) any {
			if found, ok := receiver[*dict](v).get(r, a[0]); ok {
				return found
			}
			return a[1]
		}, "key default", nil),
		"setdefault": positional(func(r *render, v any, a []any) any {
			d := receiver[*dict](v)
			if found, ok := d.get(r, a[0]); ok {
				return found
			}
			d.set(r, a[0], a[1])
			return a[1]
		}, "key default", nil),
		"pop": positional(func(r *render, v any, a []any) any {
			if found, ok := receiver[*dict](v).remove(r, a[0]); ok {
				return found
			}
			if a[1] == (omitted{}) {
				panic(errorf("this dict has no key %s", brief(r.repr(a[0]))))
			}
			return a[1]
		}, "key default", omitted{}),
		"update": variadic(func(r *render, v any, a arguments) any {
			receiver[*dict](v).update(r, a)
			return nil
		}),
		"copy": positional(func(r *render, v any, _ []any) any { return receiver[*dict](v).clone(r) }, ""),
		"clear": positional(func(_ *render, v any, _ []any) any {
			*receiver[*dict](v) = dict{}
			return nil
		}, ""),
	}
}
