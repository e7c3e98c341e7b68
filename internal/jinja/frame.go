package jinja

// frame is the compile-time scope of the template, a loop, a macro or another block.
//
// As in Jinja2, a name that is set anywhere in a frame belongs to that frame
// throughout. On entry it takes the value that it has outside, or is undefined
// if nothing could have read it before it is set.
type frame struct {
	parent   *frame
	function *layout
	symbols  map[string]*symbol
	locals   []*symbol       // the symbols that need a value on entry
	read     map[string]bool // the names read so far
}

// layout counts the slots of one activation.
type layout struct {
	level int // of macro nesting
	slots int
}

type symbol struct {
	name     string
	level    int
	slot     int
	inherits bool // its first value comes from the enclosing frames or the scope
	assigned bool // the code compiled so far may have set it
}

func newFrame(parent *frame, function *layout) *frame {
	return &frame{parent: parent, function: function, symbols: map[string]*symbol{}, read: map[string]bool{}}
}

func (f *frame) child() *frame { return newFrame(f, f.function) }

func (f *frame) find(name string) *symbol {
	for ; f != nil; f = f.parent {
		if s, ok := f.symbols[name]; ok {
			return s
		}
	}
	return nil
}

// isFree reports whether a read of name, at the point being compiled, can only come from the scope.
func (f *frame) isFree(name string) bool {
	for ; f != nil; f = f.parent {
		if s, ok := f.symbols[name]; ok && (s.assigned || !s.inherits) {
			return false
		}
	}
	return true
}

// parameter adds a symbol that the block sets itself before its body runs.
func (f *frame) parameter(name string) *symbol {
	s := &symbol{name: name, level: f.function.level, slot: f.function.slots}
	f.function.slots++
	f.symbols[name] = s
	return s
}

func (f *frame) parameters(target *expr) {
	if target.kind == exprName {
		f.parameter(target.name)
	}
	for _, part := range target.parts {
		f.parameters(part)
	}
}

// declare finds the names that body reads and sets, without entering inner frames.
func (f *frame) declare(body []statement, conditional bool) {
	for _, s := range body {
		switch s := s.(type) {
		case printStatement:
			f.noteReads(s.value)
		case ifStatement:
			for _, b := range s.branches {
				f.noteReads(b.condition)
				f.declare(b.body, true)
			}
		case forStatement:
			f.noteReads(s.items)
		case setStatement:
			f.noteReads(s.value)
			f.noteSets(s.target, conditional)
		case captureStatement:
			if s.target == nil {
				f.noteReads(s.filter)
			} else {
				f.noteSets(s.target, conditional)
			}
		case withStatement:
			for _, b := range s.bindings {
				f.noteReads(b.value)
			}
		case macroStatement:
			f.noteSets(s.name, conditional)
		}
	}
}

func (f *frame) noteReads(e *expr) {
	if e == nil {
		return
	}
	if e.kind == exprName {
		f.read[e.name] = true
	}
	for _, part := range e.parts {
		f.noteReads(part)
	}
}

func (f *frame) noteSets(target *expr, conditional bool) {
	switch {
	case target.kind == exprAttribute:
		f.noteReads(target)
	case target.kind == exprTuple:
		for _, part := range target.parts {
			f.noteSets(part, conditional)
		}
	case f.symbols[target.name] == nil:
		inherits := conditional || f.find(target.name) != nil
		for outer := f; outer != nil; outer = outer.parent {
			inherits = inherits || outer.read[target.name]
		}
		s := f.parameter(target.name)
		s.inherits = inherits
		f.locals = append(f.locals, s)
	}
}
