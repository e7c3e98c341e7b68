package expr

import (
	"errors"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/value"
)

type template struct {
	compiled *jinja.Template
	refs     map[string]*Ref
}

// Template compiles a Jinja2 template.
func Template(source string, binder Binder) (Expr, []Problem) {
	lines := strings.Split(source, "\n")
	near := func(line, column int) string {
		text := []rune(lines[min(line, len(lines))-1])
		text = text[min(column-1, len(text)):]
		return string(text[:min(len(text), 12)])
	}
	compiled, err := jinja.Compile(source)
	if syntax, ok := errors.AsType[*jinja.SyntaxError](err); ok {
		return Constant{}, []Problem{{near(syntax.Line, syntax.Column), syntax.Message}}
	}
	t := &template{compiled: compiled, refs: map[string]*Ref{}}
	var problems []Problem
	for _, variable := range compiled.Variables() {
		if t.refs[variable.Name], err = binder.Variable(variable.Name, variable.Path); err != nil {
			problems = append(problems, Problem{variable.Name, err.Error()})
		}
	}
	return t, problems
}

type scope struct {
	env  Env
	refs map[string]*Ref
}

func (s scope) Lookup(name string) (value.Value, bool) {
	if ref := s.refs[name]; ref != nil {
		return s.env.Read(ref)
	}
	return nil, false
}

func (t *template) Eval(env Env) (value.Value, error) {
	ctx, lim := env.Context(), env.Limits()
	rendered, err := t.compiled.Render(ctx, scope{env, t.refs}, jinja.Limits{Steps: lim.TemplateSteps, OutputBytes: lim.TemplateBytes})
	switch {
	case err == nil:
		return rendered, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, jinja.ErrLimit):
		return nil, fault.Invalid("TEMPLATE_LIMIT", "template %v (--max-template-steps, --max-template-bytes)", err)
	default:
		return nil, fault.Invalid("TEMPLATE_ERROR", "template %s", fault.Clip(err.Error(), 1000))
	}
}
