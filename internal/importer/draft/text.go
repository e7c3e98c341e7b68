package draft

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/headrace-dev/headrace/internal/value"
)

// Text is users' text with references in it. It can be written as a text field or as a template.
type Text []Part

// Part is a reference if it has a Key, and otherwise literal text.
type Part struct {
	Literal string
	// Key is a node's name and key, or a built-in key, and then a path.
	Key []string
}

// Literal is text that stands for itself.
func Literal(text string) Text {
	if text == "" {
		return nil
	}
	return Text{{Literal: text}}
}

// Ref is one reference, such as Ref("input", "name") or Ref("Search", "results", "0").
func Ref(key ...string) Text { return Text{{Key: key}} }

// Join puts texts in a row.
func Join(texts ...Text) Text { return slices.Concat(texts...) }

// Constant returns the text if it has no reference.
func (t Text) Constant() (string, bool) {
	var text strings.Builder
	for _, part := range t {
		if part.Key != nil {
			return "", false
		}
		text.WriteString(part.Literal)
	}
	return text.String(), true
}

// Key returns the dotted key if the text is exactly one reference, for a key field.
func (t Text) Key() (string, bool) {
	if len(t) != 1 || t[0].Key == nil {
		return "", false
	}
	return strings.Join(t[0].Key, "."), true
}

// write visits each run of literal text with the reference that follows it, which is nil after the last.
func (t Text) write(each func(literal string, key []string) string) string {
	var out, literal strings.Builder
	for _, part := range t {
		if literal.WriteString(part.Literal); part.Key != nil {
			out.WriteString(each(literal.String(), part.Key))
			literal.Reset()
		}
	}
	return out.String() + each(literal.String(), nil)
}

// escapesNext matches text after which a text field takes a brace literally.
var escapesNext = regexp.MustCompile(`\\[pPx]?$`)

// NeedsTemplate reports whether a backslash stands before a reference, which a text field cannot express.
func (t Text) NeedsTemplate() (needs bool) {
	t.write(func(literal string, key []string) string {
		needs = needs || key != nil && escapesNext.MatchString(literal)
		return ""
	})
	return needs
}

// Field writes it as a text field. Where NeedsTemplate holds, a space goes before the reference.
func (t Text) Field() string {
	return t.write(func(literal string, key []string) string {
		if key == nil {
			return Escape(literal)
		}
		if escapesNext.MatchString(literal) {
			literal += " "
		}
		return Escape(literal) + "{" + strings.Join(key, ".") + "}"
	})
}

// Template writes it as a template. Values are shown by Jinja2's rules.
func (t Text) Template() string {
	return t.write(func(literal string, key []string) string {
		if key != nil {
			return EscapeTemplate(literal) + "{{ " + Variable(key...) + " }}"
		}
		if strings.HasSuffix(literal, "\n") {
			literal += "\n" // A template's last line break is dropped.
		}
		return EscapeTemplate(literal)
	})
}

// Escape makes text stand for itself in a text field. Braces that open JSON or a block stay as they are.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if text[i] == '{' {
			rest := strings.TrimLeft(text[i+1:], " ")
			if rest == "" || !strings.ContainsRune("\"'}\n", rune(rest[0])) || i > 0 && text[i-1] == '\\' {
				out.WriteByte('\\')
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// EscapeValue makes a value stand for itself in a structured field.
func EscapeValue(v value.Value) value.Value { return mapStrings(v, Escape) }

func mapStrings(v value.Value, change func(string) string) value.Value {
	switch v := v.(type) {
	case string:
		return change(v)
	case []value.Value:
		items := make([]value.Value, len(v))
		for i, item := range v {
			items[i] = mapStrings(item, change)
		}
		return items
	case *value.Object:
		fields := value.NewObject(v.Len())
		for key, item := range v.All() {
			fields.Set(key, mapStrings(item, change))
		}
		return fields
	}
	return v
}

var templateSyntax = regexp.MustCompile(`\{+[{%#\r]|\{$|\r`)

// EscapeTemplate makes text stand for itself in a template.
func EscapeTemplate(text string) string {
	return templateSyntax.ReplaceAllStringFunc(text, func(syntax string) string { return "{{ " + Quote(syntax) + " }}" })
}

// Quote writes a string for a template's expression, or for Python.
func Quote(text string) string { return strconv.Quote(text) }

// Variable spells a reference as an expression of a template.
func Variable(key ...string) string {
	name, path := key[0], key[1:]
	if !slices.Contains(reservedNames, name) && len(path) > 0 {
		name, path = strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
				return r
			}
			return '_'
		}, name+"_"+path[0]), path[1:]
	}
	var out strings.Builder
	out.WriteString(name)
	for _, step := range path {
		if n, err := strconv.Atoi(step); err == nil && strconv.Itoa(n) == step {
			out.WriteString("[" + step + "]")
		} else {
			out.WriteString("[" + Quote(step) + "]")
		}
	}
	return out.String()
}
