package expr

import "github.com/headrace-dev/headrace/internal/value"

type list []Expr

type object struct {
	keys   []string
	values []Expr
}

// Structured compiles a value whose strings are text fields. A string that is exactly one reference keeps its type.
func Structured(source value.Value, binder Binder) (Expr, []Problem) {
	var problems []Problem
	var compile func(value.Value) Expr
	compile = func(v value.Value) Expr {
		switch v := v.(type) {
		case string:
			t, found := parseText(v, binder)
			problems = append(problems, found...)
			if ref := t.only(); ref != nil {
				return ref
			}
			return t
		case []value.Value:
			items := make(list, len(v))
			for i, item := range v {
				items[i] = compile(item)
			}
			return items
		case *value.Object:
			fields := object{keys: v.Keys()}
			for _, item := range v.All() {
				fields.values = append(fields.values, compile(item))
			}
			return fields
		default:
			return Constant{v}
		}
	}
	compiled := compile(source)
	return compiled, problems
}

func (l list) Eval(env Env) (v value.Value, err error) {
	items := make([]value.Value, len(l))
	for i, item := range l {
		if items[i], err = item.Eval(env); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (o object) Eval(env Env) (value.Value, error) {
	fields := value.NewObject(len(o.keys))
	for i, key := range o.keys {
		v, err := o.values[i].Eval(env)
		if err != nil {
			return nil, err
		}
		fields.Set(key, v)
	}
	return fields, nil
}
