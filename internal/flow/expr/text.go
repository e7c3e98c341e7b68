package expr

import (
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const word = `[\pL\pM\pN_-]+`

var (
	// keyShaped matches a word, or words with spaces and a dotted path after them.
	keyShaped    = regexp.MustCompile(`^[\pL_](` + word + `)?(( ` + word + `)*(\.` + word + `( ` + word + `)*)+)?$`)
	jinjaShaped  = regexp.MustCompile(`^\{\{-?\s*[\pL_][^{}:;]*\}\}`)
	regexEscapes = regexp.MustCompile(`\\[pPx]$`)
)

// text is literal text with references in it.
type text struct {
	// literals has one more element than refs: what stands before each, and what follows the last.
	literals []string
	refs     []*Ref
}

// Text compiles a text field.
func Text(source string, binder Binder) (Expr, []Problem) {
	t, problems := parseText(source, binder)
	if len(t.refs) == 0 {
		return Constant{t.literals[0]}, problems
	}
	return t, problems
}

func parseText(source string, binder Binder) (*text, []Problem) {
	t := &text{}
	var problems []Problem
	var literal []byte
	for {
		open := strings.IndexByte(source, '{')
		if open < 0 || len(problems) >= mostProblems {
			t.literals = append(t.literals, string(literal)+source)
			return t, problems
		}
		literal, source = append(literal, source[:open]...), source[open:]
		if n := len(literal); open > 0 && literal[n-1] == '\\' {
			literal[n-1], source = '{', source[1:]
			continue
		}
		if doubled := jinjaShaped.FindString(source); doubled != "" {
			problems = append(problems, Problem{Near: doubled, Message: fault.Quote(doubled) + ` is template syntax; this field takes single braces, as in {input}, and \{ for a literal brace`})
			source = source[len(doubled):]
			continue
		}
		end := strings.IndexAny(source[1:], "{}\n") + 1
		if end == 0 || source[end] != '}' || regexEscapes.Match(literal[max(len(literal)-2, 0):]) || !meansKey(source[1:end], binder) {
			literal, source = append(literal, '{'), source[1:]
			continue
		}
		key, near := source[1:end], source[:end+1]
		source = source[end+1:]
		if trimmed := strings.TrimSpace(key); trimmed != key {
			problems = append(problems, Problem{Near: near, Message: fault.Quote(near) + ": write {" + trimmed + `} without spaces, or \{ for a literal brace`})
		} else if ref, problem := bind(key, near, binder); problem != nil {
			problems = append(problems, *problem)
		} else {
			t.literals, t.refs, literal = append(t.literals, string(literal)), append(t.refs, ref), literal[:0]
		}
	}
}

// meansKey tells a reference, sound or not, from JSON, CSS or a regex count.
func meansKey(inner string, binder Binder) bool {
	trimmed := strings.TrimSpace(inner)
	if head, _, dotted := strings.Cut(trimmed, "."); binder.Knows(head) {
		// A node may be called 3, and {3} is a count even so.
		return dotted || strings.Trim(head, "0123456789,") != ""
	}
	if i := strings.IndexAny(trimmed, "[|"); i > 0 && binder.Knows(strings.TrimSpace(trimmed[:i])) {
		return true
	}
	return keyShaped.MatchString(inner)
}

// only returns the reference that is the whole text, or nil.
func (t *text) only() *Ref {
	if len(t.refs) == 1 && t.literals[0] == "" && t.literals[1] == "" {
		return t.refs[0]
	}
	return nil
}

func (t *text) Eval(env Env) (value.Value, error) {
	if ref := t.only(); ref != nil {
		v, _ := ref.Lookup(env)
		return value.Text(v), nil
	}
	var out strings.Builder
	for i, ref := range t.refs {
		v, _ := ref.Lookup(env)
		out.WriteString(t.literals[i])
		out.WriteString(value.Text(v))
		if out.Len() > env.Limits().ValueBytes {
			return nil, TooLarge(env.Limits())
		}
	}
	out.WriteString(t.literals[len(t.refs)])
	return out.String(), nil
}
