package jinja

import (
	"fmt"
	"math"
)

func globalFunctions() builtins {
	return builtins{
		"range": positional(makeRange, "start stop step", omitted{}, 1),
		"dict":  variadic(func(r *render, _ any, a arguments) any { return new(dict).update(r, a) }),
		"namespace": variadic(func(r *render, _ any, a arguments) any {
			return &namespace{new(dict).update(r, a)}
		}),
		"cycler": variadic(func(_ *render, _ any, a arguments) any {
			if len(a.positional) == 0 || a.named.len() > 0 {
				panic(errorf("cycler needs the values to cycle through"))
			}
			return &cycler{items: a.positional}
		}),
		"joiner": define(makeJoiner, "sep", ", "),
	}
}

func makeRange(_ *render, _ any, a []any) any {
	const what = "an argument of range"
	if a[1] == (omitted{}) {
		return newSpan(0, needInt(a[0], what), 1)
	}
	return newSpan(needInt(a[0], what), needInt(a[1], what), needInt(a[2], what))
}

func newSpan(start, stop, step int) span {
	low, high, stride := start, stop, step
	if step < 0 {
		low, high, stride = stop, start, -step
	}
	switch {
	case step == 0:
		panic(errorf("the step of a range cannot be zero"))
	case low >= high:
		return span{start, stop, step, 0}
	case high-low < 0 || step == math.MinInt:
		panic(exceededf("a range has a size above 64 bits"))
	default:
		return span{start, stop, step, (high-low-1)/stride + 1}
	}
}

// String is Python's repr of the range.
func (s span) String() string {
	if s.step == 1 {
		return fmt.Sprintf("range(%d, %d)", s.start, s.stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", s.start, s.stop, s.step)
}

func makeJoiner(r *render, _ any, a []any) any {
	r.spend(8) // for the memory of the builtin
	var next any = ""
	return &function{builtin: &builtin{name: "joiner", run: func(*render, any, []any) any {
		v := next
		next = a[0]
		return v
	}}}
}

type cycler struct {
	items    []any
	position int
}

func cyclerMethods() builtins {
	return builtins{
		"next": positional(func(_ *render, v any, _ []any) any {
			c := receiver[*cycler](v)
			item := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return item
		}, ""),
		"reset": positional(func(_ *render, v any, _ []any) any {
			receiver[*cycler](v).position = 0
			return nil
		}, ""),
	}
}
