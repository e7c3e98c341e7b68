package jinja_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/value"
)

// doubling builds, in few steps, a value x whose text or whose walk doubles with each round.
func doubling(first, next string) string {
	return "{% set ns = namespace(x=" + first + ") %}{% for i in range(60) %}{% set ns.x = " + next + " %}{% endfor %}{% set x = ns.x %}"
}

const nested = "{% set ns = namespace(x=[]) %}{% for i in range(2000) %}{% set ns.x = [ns.x] %}{% endfor %}{% set x = ns.x %}"

var runaways = []string{
	"{% for i in range(10**15) %}{% endfor %}",
	"{% for i in range(10**15) if false %}{% endfor %}",
	"{% set l = [1] %}{% for i in l %}{{ l.append(i) }}{% endfor %}",
	"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
	"{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
	"{{ 'x' * 10**9 }}", "{{ [1] * 10**9 }}", "{{ 9 ** (9 ** 9) }}",
	"{{ range(10**9) | list }}", "{{ range(10**15) | sum }}", "{{ range(10**15) | join }}", "{{ range(10**15) | max }}",
	"{{ range(10**15) | reject | list }}", "{{ range(10**9) | sort }}", "{{ range(10**9) | unique | list }}",
	"{{ 'x' | center(10**9) }}", "{{ 'x'.zfill(10**9) }}", "{{ 'a\\nb' | indent(10**9) }}", "{{ [1] | tojson(10**9) }}",
	"{{ '%1000000000d' % 1 }}", "{{ '%.1000000000f' % 1 }}", "{{ '{:>1000000000}'.format(1) }}", "{{ '{:.1000000000f}'.format(1) }}",
	"{{ [1] | batch(10**9, 0) | list }}", "{{ [1] | slice(10**9) | list }}",
	"{{ ('x' * 30000) | replace('', 'y' * 30000) }}", "{{ ('x' * 30000).join('y' * 30000) }}",
	"{{ ('x ' * 20000) | wordwrap(1, true, 'y' * 30000) }}",
	doubling("'x'", "ns.x ~ ns.x"), doubling("[1]", "ns.x + ns.x"), doubling("3", "ns.x * ns.x"),
	doubling("1", "[ns.x, ns.x]") + "{{ x }}", doubling("1", "[ns.x, ns.x]") + "{{ x | tojson }}",
	doubling("1", "(ns.x, ns.x)") + "{{ {x: 1} | length }}",
	doubling("1", "[ns.x, ns.x]") + "{% set y = x %}" + doubling("1", "[ns.x, ns.x]") + "{{ x == y }}",
	nested + "{{ x }}", nested + "{{ x | tojson }}",
	"{% set ns = namespace(x=[1]) %}{% for i in range(2000) %}{% set ns.x = ns.x | select %}{% endfor %}{{ ns.x | list }}",
}

func TestRunawayTemplatesStopWithinTheirLimits(t *testing.T) {
	limits := jinja.Limits{Steps: 100_000, OutputBytes: 64 << 10}
	for _, src := range runaways {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		output, err := run(t, src, nil, limits)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, jinja.ErrLimit) || output != "" {
			t.Errorf("%s: got %d bytes, %v", src, len(output), err)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
			t.Errorf("%s: allocated %d MiB", src, allocated>>20)
		}
	}
}

func TestEachLimitIsNamedWithItsLine(t *testing.T) {
	const recursion = "{%% macro m(n) %%}{{ m(n - 1) if n > 1 }}{%% endmacro %%}{{ m(%d) }}"
	for _, c := range []struct {
		format     string
		limits     jinja.Limits
		fits, over int
		want       string
	}{
		{"{%% for i in range(%d) %%}{%% endfor %%}", jinja.Limits{Steps: 1000}, 400, 1000, "more than 1000 steps"},
		{"{%% for i in range(%d) %%}{%% endfor %%}", jinja.Limits{}, 1e6, 1e7, "more than 10000000 steps"},
		{"{{ 'x' * %d }}", jinja.Limits{OutputBytes: 100}, 99, 100, "above 100 bytes"},
		{"{{ ('x' * %d) | length }}", jinja.Limits{}, 16 << 20, 16<<20 + 1, "above 16777216 bytes"},
		{"{{ ([0] * %d) | length }}", jinja.Limits{OutputBytes: 800}, 100, 101, "above 100 items"},
		{recursion, jinja.Limits{}, 200, 201, "depth of 200"},
		{recursion, jinja.Limits{Depth: 5000}, 1000, 1001, "depth of 1000"},
	} {
		if _, err := run(t, "\n"+fmt.Sprintf(c.format, c.fits), nil, c.limits); err != nil {
			t.Errorf("%s with %d: %v", c.format, c.fits, err)
		}
		_, err := run(t, "\n"+fmt.Sprintf(c.format, c.over), nil, c.limits)
		if !errors.Is(err, jinja.ErrLimit) || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %d: %v", c.format, c.over, err)
		}
	}
}

func TestDeepSourceIsRefused(t *testing.T) {
	const times = 20_000
	for _, parts := range [][2]string{
		{"(", ")"}, {"[", "]"}, {"-", ""}, {"not ", ""}, {"1 + ", ""}, {"1 if 1 else ", ""}, {"", ".b"}, {"", " | trim"}, {"", "()"},
		{"a }}{% if 1 %}{{ ", " }}{% endif %}{{ a"},
	} {
		_, err := jinja.Compile("{{ " + strings.Repeat(parts[0], times) + "a" + strings.Repeat(parts[1], times) + " }}")
		if err == nil || !strings.Contains(err.Error(), "more than") {
			t.Errorf("%q: %v", parts, err)
		}
	}
}

// cancelling ends a render's context as soon as a variable is read.
type cancelling context.CancelFunc

func (cancel cancelling) Lookup(string) (value.Value, bool) {
	cancel()
	return nil, false
}

func TestCancellingStopsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := compile(t, "{{ x }}"+runaways[0]).Render(ctx, cancelling(cancel), jinja.Limits{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
