package jinja_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/value"
)

func compile(t testing.TB, src string) *jinja.Template {
	t.Helper()
	template, err := jinja.Compile(src)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestCompileGivesThePlaceAndTheFix(t *testing.T) {
	for src, want := range map[string]string{
		"é\r\né {{ x | uper }}":                  `line 2, column 10: no filter "uper"; did you mean "upper"?`,
		"{{ x is evn }}":                         `did you mean "even"?`,
		"a {% if x %}":                           `line 1, column 6: this "if" has no {% endif %}`,
		"{% for a in b %}{% endif %}":            `the open "for" needs {% endfor %}`,
		"{{ x | truncate(lngth=3) }}":            `did you mean "length"?`,
		"{% include 'a' %}":                      "reads no files",
		"{% extends 'a' %}":                      "reads no files",
		"{% call m() %}{% endcall %}":            "pass it to the macro",
		"{% for a in b recursive %}{% endfor %}": "a macro that calls itself",
		"{{ x | random }}":                       "always gives the same result",
		"{{ lipsum() }}":                         "always gives the same result",
	} {
		_, err := jinja.Compile(src)
		if _, ok := errors.AsType[*jinja.SyntaxError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", src, err, want)
		}
	}
}

func TestPythonsOwnAttributesAreOutOfReach(t *testing.T) {
	for _, src := range []string{"{{ s.__class__ }}", "{{ s | attr('__class__') }}", "{{ '{0.__class__}'.format(s) }}", "{{ range.__globals__ }}", "{{ s.encode() }}"} {
		if output, err := run(t, src, sampleScope(t), jinja.Limits{}); err == nil {
			t.Errorf("%s gives %q", src, output)
		}
	}
}

func TestVariables(t *testing.T) {
	for src, want := range map[string]string{
		"{{ a.b['c'][0] }} {{ a[k].d }} {{ a.b.upper() }} {{ a[-1] }} {{ a.b[1:] }}":   "a.b.c.0 a k a.b a a.b",
		"{% for x in range(n) if x > m %}{{ loop.index }}{{ x.y }}{% endfor %}{{ x }}": "n m x",
		"{% set a = a + 1 %}{{ a }}{% with b = c %}{{ b }}{% endwith %}{{ b }}":        "a c b",
		"{% macro m(p, q=r) %}{{ p }}{{ s }}{% endmacro %}{{ m(t) }}":                  "r s t",
		"{# {{ a }} #}{% raw %}{{ b }}{% endraw %}{{ 'c' | default(d) }}":              "d",
	} {
		var got []string
		for _, v := range compile(t, src).Variables() {
			got = append(got, strings.Join(append([]string{v.Name}, v.Path...), "."))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q, want %s", src, got, want)
		}
	}
}

func TestRendersShareNothing(t *testing.T) {
	template := compile(t, "{% set l = [] %}{% set _ = l.append(n) %}{% set _ = shared.append(n) %}{{ l }}{{ shared }}{{ 1 // (n % 2) }}")
	shared := append(make([]value.Value, 0, 8), "s")
	var renders sync.WaitGroup
	for range 4 {
		renders.Go(func() {
			for n := range 200 {
				scope := variables{value.NewObject(2).Set("n", value.Number(strconv.Itoa(n))).Set("shared", shared)}
				got, err := template.Render(t.Context(), scope, jinja.Limits{})
				if fails := n%2 == 0; fails != (err != nil) || !fails && got != fmt.Sprintf("[%d]['s', %[1]d]1", n) {
					t.Errorf("with %d: %q, %v", n, got, err)
				}
			}
		})
	}
	renders.Wait()
}

// This has no recorded answer, since older releases of Python leave the space at the end of the first line.
func TestWordwrapDropsASpaceBeforeALongWord(t *testing.T) {
	if got, err := run(t, "{{ 'ab cdefg' | wordwrap(3) }}", nil, jinja.Limits{}); got != "ab\ncde\nfg" {
		t.Errorf("got %q, %v", got, err)
	}
}
