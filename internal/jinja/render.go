package jinja

import (
	"context"
	"math"
	"unicode/utf8"
)

// Limits bounds one render. A zero field means its default.
type Limits struct {
	// Steps bounds the work. A statement, a term of an expression, an item that a loop or
	// filter visits, and 32 bytes of text read or made, each cost one. The default is 10,000,000.
	Steps int
	// Depth bounds nested macro calls and the nesting of values. The default
	// is 200, and a figure above 1,000 counts as 1,000.
	Depth int
	// OutputBytes bounds the output and every string and list made on the way.
	// A list item counts as 8 bytes. The default is 16 MiB.
	OutputBytes int
}

const (
	defaultSteps       = 10_000_000
	defaultDepth       = 200
	defaultOutputBytes = 16 << 20
	maxDepth           = 1000 // with maxHeight and maxNesting, keeps the Go stack well under its limit

	bytesPerStep   = 32
	bytesPerItem   = 8
	stepsPerPoll   = 4096     // between looks at the context
	maxPooledBytes = 64 << 10 // a larger buffer is not kept for the next render
)

// render is the state of one run of a template.
type render struct {
	library *library
	scope   Scope
	limits  Limits
	ctxErr  interface{ Err() error }

	names   []string
	globals []global
	root    activation
	locals  *activation

	out  []byte
	base int // where the text now being built starts in out

	at       int // the offset in the source that an error is reported at
	steps    int
	nextPoll int
	depth    int
}

// global is a variable from the scope, looked up on first use.
type global struct {
	value any
	known bool
}

// activation holds the variables of the template's body or of one macro call.
type activation struct {
	slots  []any
	parent *activation
}

func (r *render) start(ctx context.Context, scope Scope, limits Limits) {
	orDefault := func(n, fallback, most int) int {
		if n <= 0 {
			return fallback
		}
		return min(n, most)
	}
	r.limits = Limits{
		Steps:       orDefault(limits.Steps, defaultSteps, math.MaxInt/4),
		Depth:       orDefault(limits.Depth, defaultDepth, maxDepth),
		OutputBytes: orDefault(limits.OutputBytes, defaultOutputBytes, math.MaxInt/4),
	}
	r.ctxErr, r.scope, r.locals = ctx, scope, &r.root
	r.base, r.at, r.steps, r.depth = 0, 0, 0, 0
	r.nextPoll = min(stepsPerPoll, r.limits.Steps)
}

func (r *render) finish() {
	clear(r.globals)
	clear(r.root.slots)
	r.ctxErr, r.scope, r.locals, r.out = nil, nil, nil, r.out[:0]
	if cap(r.out) > maxPooledBytes {
		r.out = nil
	}
}

func (r *render) global(i int) any {
	g := &r.globals[i]
	if !g.known {
		g.value, g.known = r.resolve(r.names[i]), true
	}
	return g.value
}

func (r *render) resolve(name string) any {
	if r.scope != nil {
		if v, ok := r.scope.Lookup(name); ok {
			return adopt(v)
		}
	}
	if f, ok := r.library.functions[name]; ok {
		return &function{builtin: f}
	}
	return undefined{key: name}
}

// spend charges n steps.
func (r *render) spend(n int) {
	r.steps += n
	if r.steps > r.nextPoll {
		r.poll()
	}
}

func (r *render) poll() {
	if r.steps > r.limits.Steps {
		panic(exceededf("more than %d steps", r.limits.Steps))
	}
	if err := r.ctxErr.Err(); err != nil {
		panic(failure{err})
	}
	r.nextPoll = min(r.steps+stepsPerPoll, r.limits.Steps)
}

// scan charges for reading s.
func (r *render) scan(s string) {
	r.spend(len(s) / bytesPerStep)
}

// reserveText charges for a string of n bytes, before it is made.
func (r *render) reserveText(n int) {
	if n > r.limits.OutputBytes {
		panic(r.textTooLarge())
	}
	r.spend(n / bytesPerStep)
}

func (r *render) textTooLarge() failure {
	return exceededf("text of a size above %d bytes", r.limits.OutputBytes)
}

// reserveItems charges for a list of n items, before it is made.
func (r *render) reserveItems(n int) {
	r.checkItems(n)
	r.spend(n)
}

func (r *render) checkItems(n int) {
	if most := r.limits.OutputBytes / bytesPerItem; n > most {
		panic(exceededf("a list of a size above %d items", most))
	}
}

// push appends v to items, within the limits.
func (r *render) push(items []any, v any) []any {
	r.checkItems(len(items) + 1)
	r.spend(1)
	return append(items, v)
}

// product multiplies two sizes, and saturates instead of overflowing.
func product(a, b int) int {
	if a > 0 && b > math.MaxInt/2/a {
		return math.MaxInt / 2
	}
	return a * b
}

func (r *render) enter() {
	r.spend(1)
	if r.depth++; r.depth > r.limits.Depth {
		panic(exceededf("calls or values nested beyond a depth of %d", r.limits.Depth))
	}
}

func (r *render) leave() { r.depth-- }

func (r *render) write(s string) {
	if len(r.out)-r.base+len(s) > r.limits.OutputBytes {
		panic(r.textTooLarge())
	}
	r.spend((len(r.out)+len(s))/bytesPerStep - len(r.out)/bytesPerStep)
	r.out = append(r.out, s...)
}

func (r *render) writeRune(c rune) {
	var buf [utf8.UTFMax]byte
	r.write(string(utf8.AppendRune(buf[:0], c)))
}

// build returns what fill writes, instead of adding it to the output.
func (r *render) build(fill func()) string {
	outer := r.base
	r.base = len(r.out)
	fill()
	text := string(r.out[r.base:])
	r.out, r.base = r.out[:r.base], outer
	return text
}
