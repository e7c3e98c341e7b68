// Package expr compiles and evaluates the fields of a node: texts, keys, URLs, structured values and templates.
// A value that takes the place of a reference is data, and is never read as syntax again.
package expr

import (
	"context"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// Source says where a reference finds its value.
type Source uint8

// The sources.
const (
	Input Source = iota
	CurrentOutput
	Run
	Session
	// Local is a key that exists in one field only, such as an iteration's item.
	Local
	// NodeKey is the key of another node, or the loop_count of any.
	NodeKey
	// LoopKey is the item or index of a loop around the reader.
	LoopKey
	// NearestError is the first error among several nodes.
	NearestError
)

// Slot locates a node's values for one reader.
type Slot struct {
	// Up is how many loop bodies lie between the reader and the node.
	Up int
	// Node is the node's position in its graph.
	Node int
	// Before is the position of the cycle at whose present pass's start the node is read, or -1 to read it as it stands.
	Before int
}

// Ref is a reference that has been checked against the flow.
type Ref struct {
	// Text is the reference as it was written.
	Text   string
	Source Source
	Key    string
	Slots  []Slot
	// Path leads into the value.
	Path []string
}

// Binder knows the keys that one field may read.
type Binder interface {
	// Knows reports whether name is a node or a built-in key.
	Knows(name string) bool
	// Key binds a dotted key. Its error is a message for the flow's author.
	Key(parts []string) (*Ref, error)
	// Variable binds a template's variable, and checks the path that follows it.
	Variable(name string, path []string) (*Ref, error)
}

// Problem is a fault in a field's text.
type Problem struct {
	// Near is the text at fault, to find its place by.
	Near    string
	Message string
	// Skip is how often Near stands in the text before that place.
	Skip int
}

// mostProblems bounds the work spent on one hopeless field.
const mostProblems = 100

// Env is what a running step offers its fields.
type Env interface {
	Context() context.Context
	Limits() *limits.Limits
	// Read returns the value of ref, before its Path. It reports false for a node that has not run.
	Read(ref *Ref) (value.Value, bool)
}

// Expr is a compiled field.
type Expr interface {
	Eval(env Env) (value.Value, error)
}

// Eval returns the value, which is null if it is absent.
func (r *Ref) Eval(env Env) (value.Value, error) {
	v, _ := r.Lookup(env)
	return v, nil
}

// Lookup returns the value, and reports false if the value that the key names lacks a field of the path.
func (r *Ref) Lookup(env Env) (value.Value, bool) {
	v, ran := env.Read(r)
	if !ran {
		return nil, true
	}
	return value.Lookup(v, r.Path)
}

// Constant is a field without references.
type Constant struct{ Value value.Value }

// Eval implements Expr.
func (c Constant) Eval(Env) (value.Value, error) { return c.Value, nil }

// Key compiles a field that holds one key, with or without braces.
func Key(text string, binder Binder) (Expr, []Problem) {
	key := strings.TrimSpace(text)
	if strings.HasPrefix(key, "{") && strings.HasSuffix(key, "}") {
		key = strings.TrimSpace(key[1 : len(key)-1])
	}
	if strings.ContainsAny(key, "{}") {
		return Constant{}, []Problem{{Near: text, Message: fault.Quote(text) + " is not one key, such as input.items or Search.results"}}
	}
	ref, problem := bind(key, key, binder)
	if problem != nil {
		return Constant{}, []Problem{*problem}
	}
	return ref, nil
}

func bind(key, near string, binder Binder) (*Ref, *Problem) {
	parts := strings.Split(key, ".")
	for i, part := range parts {
		switch {
		case i == 0 && binder.Knows(part):
		case strings.Contains(part, "["):
			return nil, &Problem{Near: near, Message: fault.Quote(near) + ": write an index after a dot, as in results.0.text"}
		case strings.Contains(part, "|"):
			return nil, &Problem{Near: near, Message: fault.Quote(near) + ": filters work only in templates"}
		case part == "":
			return nil, &Problem{Near: near, Message: fault.Quote(near) + ": a name is missing beside a dot"}
		}
	}
	ref, err := binder.Key(parts)
	if err != nil {
		return nil, &Problem{Near: near, Message: err.Error()}
	}
	ref.Text = key
	return ref, nil
}

// TooLarge is the failure of a node that builds more than the limit allows.
func TooLarge(lim *limits.Limits) error {
	return fault.Invalid("VALUE_TOO_LARGE", "the value is larger than the limit of %d bytes (--max-value-bytes)", lim.ValueBytes)
}
