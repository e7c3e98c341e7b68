package expr

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/value"
)

// lineEnds counts lines as package jinja does.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type template struct {
	compiled *jinja.Template
	refs     map[string]*Ref
}

// Template compiles a Jinja2 template.
func Template(source string, binder Binder) (Expr, []Problem) {
	// at makes the problem at a line and column. It is found again by the few letters that stand there.
	at := func(line, column, letters int, message string) Problem {
		lines := strings.SplitAfter(lineEnds.Replace(source), "\n")
		line = min(max(line, 1), len(lines))
		text := []rune(strings.TrimSuffix(lines[line-1], "\n"))
		start := min(max(column-1, 0), len(text))
		near := string(text[start:min(start+letters, len(text))])
		return Problem{Near: near, Message: message, Skip: strings.Count(strings.Join(lines[:line-1], "")+string(text[:start]), near)}
	}
	compiled, err := jinja.Compile(source)
	if syntax, ok := errors.AsType[*jinja.SyntaxError](err); ok {
		return Constant{}, []Problem{at(syntax.Line, syntax.Column, 2, syntax.Message)}
	}
	t := &template{compiled: compiled, refs: map[string]*Ref{}}
	var problems []Problem
	for _, variable := range compiled.Variables() {
		if t.refs[variable.Name], err = binder.Variable(variable.Name, variable.Path); err != nil && len(problems) < mostProblems {
			problems = append(problems, at(variable.Line, variable.Column, utf8.RuneCountInString(variable.Name), err.Error()))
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
