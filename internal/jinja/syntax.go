package jinja

// Bounds on the tree, which keep every recursion over it shallow.
const (
	maxNesting = 100 // brackets and blocks inside one another
	maxHeight  = 400 // operations applied to one another's results
)

type exprKind int

const (
	exprConstant  exprKind = iota // value
	exprName                      // name
	exprList                      // the items
	exprTuple                     // the items
	exprDict                      // key, value, key, value...
	exprAttribute                 // owner, and name
	exprItem                      // owner, key
	exprSlice                     // owner, start, stop, step
	exprCall                      // callee, arguments...
	exprFilter                    // subject, arguments..., and name
	exprTest                      // subject, arguments..., and name
	exprKeyword                   // an argument's value, and its name, "*" or "**"
	exprUnary                     // operand, and the operator as name
	exprBinary                    // left, right, and the operator as name
	exprConcat                    // the operands of ~
	exprCompare                   // first operand, then an exprOperand for each other one
	exprOperand                   // operand, and the comparison before it as name
	exprCondition                 // condition, value, and the else value if there is one
	exprBody                      // the text of the block that a filter is applied to
)

// expr is an expression. The comment on each kind says what parts holds.
type expr struct {
	kind   exprKind
	at     int
	name   string
	value  any
	parts  []*expr
	height int
	size   int // the number of terms, which is what one evaluation costs
}

func newExpr(kind exprKind, at int, name string, parts ...*expr) *expr {
	e := &expr{kind: kind, at: at, name: name, parts: parts, size: 1}
	for _, part := range parts {
		e.height = max(e.height, part.height+1)
		e.size += part.size
	}
	if e.height > maxHeight {
		panic(syntaxErrorf(at, "this expression chains more than %d operations; split it with {%% set %%}", maxHeight))
	}
	return e
}

func constant(at int, v any) *expr {
	return &expr{kind: exprConstant, at: at, value: v, size: 1}
}

// isConstant reports whether Jinja2 would work e out while compiling.
func (e *expr) isConstant() bool {
	for _, part := range e.parts {
		if !part.isConstant() {
			return false
		}
	}
	return e.kind != exprName && e.kind != exprCall
}

// statement is one of the types below.
type statement any

type textStatement struct {
	at   int
	text string
}

type printStatement struct{ value *expr }

type ifStatement struct {
	branches []branch
}

// branch has no condition if it is the else.
type branch struct {
	condition *expr
	body      []statement
}

type forStatement struct {
	target, items, condition *expr
	body, otherwise          []statement
}

type setStatement struct{ target, value *expr }

// captureStatement is a block set or, without a target, a filter block.
type captureStatement struct {
	target, filter *expr
	body           []statement
}

type withStatement struct {
	bindings []setStatement
	body     []statement
}

type macroStatement struct {
	name     *expr
	params   []string
	defaults []*expr // nil where a parameter has none
	body     []statement
}
