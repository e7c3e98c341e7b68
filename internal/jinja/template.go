// Package jinja renders Jinja2 templates within limits on steps, depth and size.
//
// A template gives the result that Jinja2 3.1 gives with a default Environment,
// or an error. It reaches no file, host, clock or source of randomness.
//
// The lexer and parser build a tree, and the compiler turns the tree into
// closures that find their variables by slot. Inside the package an error
// unwinds as a panic, which Compile and Render turn back into an error.
package jinja

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/headrace-dev/headrace/internal/value"
)

// ErrLimit matches the error of a render that exceeded one of its Limits.
var ErrLimit = errors.New("template limit exceeded")

// SyntaxError is a reason why a template does not compile.
type SyntaxError struct {
	// Line and Column start at 1. Column counts characters, not bytes.
	Line, Column int
	Message      string
}

// Error gives the place and the cause.
func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Variable is one read of a variable that the template does not define itself.
type Variable struct {
	Name string
	// Path holds the constant attributes and indexes that follow Name.
	// It stops before a method call, a slice, and a computed or negative index.
	Path         []string
	Line, Column int
}

// Scope supplies a template's variables. A render asks at most once for each
// name, and never changes a value that it is given.
type Scope interface {
	// Lookup reports false for an undefined variable.
	Lookup(name string) (value.Value, bool)
}

// Template is a compiled template.
type Template struct {
	source    string
	body      action
	slots     int
	globals   []string
	variables []Variable
	renders   sync.Pool
}

// Compile parses src. Its error is always a *SyntaxError.
func Compile(src string) (t *Template, err error) {
	src = strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", "\n")
	src = strings.TrimSuffix(src, "\n")
	defer func() {
		if cause := recover(); cause != nil {
			rejected, ok := cause.(rejection)
			if !ok {
				rejected.message = fmt.Sprintf("internal error: %v", cause)
			}
			place := startOf(src).advance(rejected.at)
			t, err = nil, &SyntaxError{Line: place.line, Column: place.column, Message: rejected.message}
		}
	}()

	c := &compiler{library: standard, globalIndex: map[string]int{}}
	body, slots := c.root(parse(lex(src)))
	t = &Template{source: src, body: body, slots: slots, globals: c.globals}
	slices.SortFunc(c.reads, func(a, b read) int { return cmp.Compare(a.at, b.at) })
	place := startOf(src)
	for _, read := range c.reads {
		place = place.advance(read.at)
		t.variables = append(t.variables, Variable{Name: read.name, Path: read.path, Line: place.line, Column: place.column})
	}
	return t, nil
}

// Variables lists each read of a free variable, in the order of the source.
// A read that can follow a set of the same name is not free.
func (t *Template) Variables() []Variable {
	variables := slices.Clone(t.variables)
	for i := range variables {
		variables[i].Path = slices.Clone(variables[i].Path)
	}
	return variables
}

// Render runs the template. It is safe for concurrent use, and a nil scope is empty.
// Its error names the line, and wraps ErrLimit or the context's error if either is the cause.
func (t *Template) Render(ctx context.Context, scope Scope, limits Limits) (text string, err error) {
	r, ok := t.renders.Get().(*render)
	if !ok {
		r = &render{library: standard, names: t.globals, globals: make([]global, len(t.globals))}
		r.root.slots = make([]any, t.slots)
	}
	r.start(ctx, scope, limits)
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			if !ok {
				failed.err = fmt.Errorf("internal error: %v", cause)
			}
			text, err = "", fmt.Errorf("line %d: %w", startOf(t.source).advance(r.at).line, failed.err)
		}
		r.finish()
		t.renders.Put(r)
	}()
	t.body(r)
	return string(r.out), nil
}
