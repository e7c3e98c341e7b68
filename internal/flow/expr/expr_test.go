package expr_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// state has two keys: input, and Idle, a node that has not run.
type state struct {
	input  value.Value
	limits limits.Limits
}

func (*state) Knows(name string) bool { return name == "input" || name == "Idle" }

func (s *state) Key(parts []string) (*expr.Ref, error) {
	if !s.Knows(parts[0]) {
		return nil, errors.New("no key " + parts[0])
	}
	return &expr.Ref{Key: parts[0], Path: parts[1:]}, nil
}

func (s *state) Variable(name string, _ []string) (*expr.Ref, error) { return s.Key([]string{name}) }
func (*state) Context() context.Context                              { return context.Background() }
func (s *state) Limits() *limits.Limits                              { return &s.limits }

func (s *state) Read(ref *expr.Ref) (value.Value, bool) {
	if ref.Key == "Idle" {
		return nil, false
	}
	return s.input, true
}

type syntax func(string, expr.Binder) (expr.Expr, []expr.Problem)

func structured(source string, binder expr.Binder) (expr.Expr, []expr.Problem) {
	v, _ := value.Parse([]byte(source))
	return expr.Structured(v, binder)
}

const input = `{"n":9007199254740993,"list":["é",{"b":1,"a":null}],"trick":"{input.n} {{ 7 }}","odd":"a/b c&d?é#",
	"up":"..","none":"","host":"eu","domain":".other.example","url":" https://a.example/x?y=1 "}`

// expect checks what each source gives: a value as text, "invalid: " and a problem's first words, or "fails: " and a reason.
func expect(t *testing.T, compile syntax, cases map[string]string) {
	t.Helper()
	s := &state{limits: limits.Default()}
	s.limits.ValueBytes, s.limits.TemplateBytes = 200, 200
	s.input, _ = value.Parse([]byte(input))
	for source, want := range cases {
		compiled, problems := compile(source, s)
		if len(problems) > 0 {
			if got := "invalid: " + problems[0].Message; !strings.HasPrefix(want, "invalid: ") || !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", source, got, want)
			}
			continue
		}
		v, err := compiled.Eval(s)
		got := value.Text(v)
		if failure, ok := errors.AsType[*fault.Error](err); ok {
			got = "fails: " + failure.Reason
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", source, got, err, want)
		}
	}
}

func TestText(t *testing.T) {
	expect(t, expr.Text, map[string]string{
		"{input.n}":                     "9007199254740993",
		"a {input.list} b":              `a ["é",{"a":null,"b":1}] b`,
		"{input.list.1.b}{input.host}":  "1eu",
		"[{input.absent.x}{Idle.text}]": "[]",
		"{input.trick}!":                "{input.n} {{ 7 }}!",
		`{"id": {input.n}}`:             `{"id": 9007199254740993}`,
		`\{input} \{{input.host}}`:      "{input} {eu}",
		"{input}{input}":                "fails: VALUE_TOO_LARGE",
		"{name}":                        "invalid: no key name",
		"{Some node.key}":               "invalid: no key Some node",
		"{ input }":                     `invalid: "{ input }": write {input} without spaces`,
		"{input|upper}":                 `invalid: "{input|upper}": filters work only in templates`,
		"{input..a}":                    `invalid: "{input..a}": a name is missing`,
		"{{input}}":                     `invalid: "{{input}}" is template syntax`,
	})
}

func TestWhatDoesNotLookLikeAKeyStays(t *testing.T) {
	cases := map[string]string{}
	for _, text := range []string{
		`{"a": {"b": [1]}}`, `{{"a": 1}}`, "p {color: red}", "a{margin:0}", `\d{3}-\d{2,4}`, `\p{L}+\x{41}`, "{}", "{", "}{", "{input",
		"{two words}", "{a, b}", "{\ninput\n}", `C:\temp\new`, "{% if x %}",
	} {
		cases[text] = text
	}
	expect(t, expr.Text, cases)
}

func TestKey(t *testing.T) {
	expect(t, expr.Key, map[string]string{
		"input.list.0": "é", " { input.list.0 } ": "é", "input.list.9": "", "a {input}": `invalid: "a {input}" is not one key`,
	})
}

func TestStructuredValuesKeepTypes(t *testing.T) {
	expect(t, structured, map[string]string{
		`{"a":"{input.n}","b":"#{input.n}","{input}":[true,"{Idle.x}",1.50]}`: `{"a":9007199254740993,"b":"#9007199254740993","{input}":[true,null,1.50]}`,
		`["{input.trick}"]`: `["{input.n} {{ 7 }}"]`,
		`[{"a":"{nope}"}]`:  "invalid: no key nope",
	})
}

func TestURL(t *testing.T) {
	const odd, refused = "a%2Fb%20c%26d%3F%C3%A9%23", "fails: BAD_URL"
	expect(t, expr.URL, map[string]string{
		"{input.url}":                                 "https://a.example/x?y=1",
		"https://a.example/{input.odd}/x":             "https://a.example/" + odd + "/x",
		"https://a.example/?q={input.odd}#{input.up}": "https://a.example/?q=" + odd + "#..",
		"https://a.example/?q={input.none}":           "https://a.example/?q=",
		"https://a.example/{input.up}.txt":            "https://a.example/...txt",
		"https://{input.host}.a.example/":             "https://eu.a.example/",
		"https://api{input.host}.a.example/":          "https://apieu.a.example/",
		"https://a.example{input.domain}/":            refused,
		"https://{input.odd}.a.example/":              refused,
		"https://a.example/{input.up}/x":              refused,
		"https://a.example/{input.none}{input.up}":    refused,
		"https://a.example/orders/{input.none}":       refused,
		"https://a.example/?q={input.absent}":         refused,
		"{Idle.url}":                                  refused,
	})
}

func TestTemplate(t *testing.T) {
	expect(t, expr.Template, map[string]string{
		"{{ input.n + 1 }} {input}":  "9007199254740994 {input}",
		"{{ input.trick }}":          "{input.n} {{ 7 }}",
		"{{ Idle | default('no') }}": "no",
		"{{ 'x' * 201 }}":            "fails: TEMPLATE_LIMIT",
		"{{ input.n / 0 }}":          "fails: TEMPLATE_ERROR",
		"{{ nope }}":                 "invalid: no key nope",
		"{{ input":                   "invalid: ",
	})
}
