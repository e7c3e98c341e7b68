package expr_test

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzFields(f *testing.F) {
	for _, source := range []string{
		"a {input} b", "{input.list.0}{Idle.output}", `\{input} {"a": {input}} \p{L}{3}`, "{{ input }}", "{ input }", "{input[0]}", "{input|x}", "{nobody.x}",
		"https://{input}.example/a/{input}?q={input}#f", "é\n{% if inptu %}{{ input.x | upper }}\r\n{% endif",
	} {
		f.Add(source, "{input} {{ 7 }}")
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		if !utf8.ValidString(source) || !utf8.ValidString(data) {
			return // Files and values are checked before they get here.
		}
		fuzzing.Bounded(t, len(source)+len(data))
		s := &state{input: data, limits: limits.Default()}
		s.limits.ValueBytes, s.limits.TemplateBytes, s.limits.TemplateSteps = 1<<16, 1<<14, 10_000
		for _, compile := range []syntax{expr.Text, expr.Key, expr.URL, expr.Template} {
			compiled, problems := compile(source, s)
			for _, p := range problems {
				if p.Message == "" || !utf8.ValidString(p.Message) || strings.Count(source, p.Near) <= p.Skip {
					t.Fatalf("%q has a problem that is not in it: %+v", source, p)
				}
			}
			if len(problems) == 0 {
				if _, err := compiled.Eval(s); err != nil {
					fuzzing.Refusal(t, err)
				}
			}
		}

		escaped, problems := expr.Text(strings.ReplaceAll(source, "{", `\{`), s)
		if got, _ := escaped.Eval(s); got != source || len(problems) > 0 {
			t.Fatalf("%q with its braces escaped gives %q, %v", source, got, problems)
		}
		// A value is data: it lands where any other would, whole.
		const mark = "\xff"
		if text, problems := expr.Text(source, s); len(problems) == 0 {
			marked, _ := text.Eval(&state{input: mark, limits: limits.Default()})
			if got, err := text.Eval(s); err == nil && got != strings.ReplaceAll(value.Text(marked), mark, data) {
				t.Fatalf("%q with %q gives %q", source, data, got)
			}
		}
	})
}

func FuzzAValueStaysInItsPlaceInAURL(f *testing.F) {
	for _, data := range []string{"eu", "a/b c&d?é#", "..", "%2e%2e", "x@other.example", "x:80", ""} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		s := &state{input: data, limits: limits.Default()}
		for source, holds := range map[string]func(*url.URL) bool{
			"https://shop.example/a/{input}/b?q={input}&r=1": func(u *url.URL) bool {
				return u.Host == "shop.example" && u.Path == "/a/"+data+"/b" && u.JoinPath().EscapedPath() == u.EscapedPath() &&
					strings.Count(u.EscapedPath(), "/") == 3 && u.Query().Get("q") == data && len(u.Query()) == 2 && u.Fragment == ""
			},
			"https://{input}.shop.example/a": func(u *url.URL) bool {
				return u.Hostname() == data+".shop.example" && u.User == nil && u.RequestURI() == "/a"
			},
			"https://shop.example:8{input}/a": func(u *url.URL) bool {
				return u.Hostname() == "shop.example" && u.User == nil && u.RequestURI() == "/a"
			},
		} {
			compiled, _ := expr.URL(source, s)
			built, err := compiled.Eval(s)
			if err != nil {
				fuzzing.Refusal(t, err)
			} else if u, err := url.Parse(value.Text(built)); err == nil && !holds(u) {
				t.Fatalf("%s with %q is %s", source, data, built)
			}
		}
	})
}
