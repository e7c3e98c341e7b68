package jinja_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar makes random templates. In a rule, $X stands for one of X's choices.
type grammar struct {
	random *rand.Rand
	rules  map[byte]rule
}

// rule has choices that end the recursion, and choices that go on with it.
type rule struct{ leaves, branches []string }

var placeholder = regexp.MustCompile(`\$[A-Z]`)

func newGrammar(seed uint64) grammar {
	choices := func(leaves, branches string) rule {
		split := regexp.MustCompile(`\s*;\s+`)
		return rule{split.Split(leaves, -1), split.Split(branches, -1)}
	}
	return grammar{rand.New(rand.NewPCG(seed, 0)), map[byte]rule{
		'I': choices(`0; 1; 2; 3; 5; 12; -1; -4; n; neg`, `($I + $I); ($I // 2); ($L | length); $S.find($S); $S.count($S, $I); ($S | wordcount)`),
		'N': choices(`$I; f; big; huge; 0.1; 2.675; -0.5; 1e16; 1234567.891; 1e-5; 0.0; true; 9223372036854775807`,
			`($N + $N); ($N - $N); ($N * $N); ($N / $N); ($N // $N); ($N % $N); ($N ** $I); (-$N); ($N | abs); ($N | round($I));
			($N | round($I, 'ceil')); ($N | round(1, 'floor')); ($A | int); ($A | float); ([$N, $N] | sum); ([$N, $N] | max)`),
		'S': choices(`s; padded; lines; html; intl; prose; empty; 'l'; ' '; 'o'; '-'; '12'; '1.5'; "it's"`,
			`($A ~ $A); ($S + $S); ($S * $I); $S[$I:$I]; $S[$I::$I]; ($A | upper); ($A | lower); ($A | title); ($A | capitalize);
			($A | trim); ($A | string); ($A | e); ($S | safe); ($A | tojson); ($A | tojson($I)); ($A | urlencode); ($S | striptags);
			($S | center($I)); ($S | indent($I, $B, $B)); ($S | truncate(12, $B, $S[:2], $I)); ($S | wordwrap($I, $B, none, $B));
			($A | replace($S, $A)); ($S | reverse); ($L | join($S)); ($N | filesizeformat($B)); $S.title(); $S.swapcase(); $S.strip($S);
			$S.rstrip(); $S.replace($S, $S, $I); $S.zfill($I); $S.rjust($I, '.'); $S.center(21); $S.join($S.split()); $S.removeprefix($S);
			('%$P' % ($N,)); ('%$P|%s' | format($A, $A)); '{:$F}'.format($N); '{:$F}'.format($N); '{0:$F} {0!r}'.format($A)`),
		'P': choices(`s; r; d; 5d; -6s; 07.2f; +.3e; g; #.3g; #x; .4d; 10.4G; .0f; #.0e; 05s`, `s`),
		'F': choices(`$G$H`, `$G$H`),
		'G': choices(`; >9; *^12; +; 012; <07; =+8; #; 010,; ,; _`, `0`),
		'H': choices(`; d; .2f; .0f; .3; .1; e; .4g; .1%; x; b; G; s`, `.12`),
		'L': choices(`nums; words; mixed; users; []; range(4); (1, 'a'); d.items(); d.keys(); d`,
			`[$A, $A]; [$N, $N, $N]; [$S, $S]; ($A,); {$S: $A, $N: $A}; ($L + $L); ($L * $I); $L[$I:$I]; $L[::$I]; range($I, $I, $I);
			($A | list); ($L | sort($B, $B)); ($L | reverse | list); ($L | unique | list); ($L | batch($I, $A) | list);
			($L | slice($I, $A) | list); ($L | map('string') | list); ($L | select | list); ($L | reject('eq', $A) | list);
			($L | map(attribute=$K, default=$A) | list); ($L | selectattr($K) | list); (users | groupby($K)); ($L | sort(attribute=$K));
			($L | dictsort); $S.split(); $S.split($S, $I); $S.rsplit(none, $I); $S.rsplit($S); $S.rpartition($S); $S.splitlines($B)`),
		'K': choices(`'name'; 'age'; 'city'; 'tags.0'; 0; 'a'`, `'admin'`),
		'B': choices(`true; false`, `($A == $A); ($N < $N); ($S >= $S); ($L <= $L); ($A in $L); ($S in $S); (not $A); ($A is $T);
			$S.startswith($S, $I); $S.istitle(); $S.isalnum(); $S.islower()`),
		'T': choices(`defined; none; string; number; mapping; sequence; iterable; odd; even; lower; escaped; float; callable`, `divisibleby 3`),
		'A': choices(`$N; $S; $L; nothing; missing; $V; $V`, `$N; $N; $S; $S; $S; $L; $L; $B; ($A or $A); ($A and $A); ($A if $B else $A);
			($A if $A); $L[$I]; $A[$K]; ($A | first); ($A | last); ($L | min); ($A | default($A, $B)); ($A | length); d.get($A); ($A + $A)`),
		'V': choices(`a; b; n`, `s`),
		'W': choices(`; ; -; +`, `-`),
		'X': choices(`{{ $V }}; [{{ $V }}]; {% set $V = $I %}; {% set $V = $V ~ 'x' %}; .  {#$W c $W#}  .`,
			`$X$X; $X $X $X; {{ $A }}; {%$W if $V $W%} $X {%$W else $W%} $X {% endif %}; {% if $B %}$X{% elif $V %}$X{% endif %}$X;
			{% for $V in nums[:2] %}$X{{ loop.revindex }}$X{% endfor %}$X; {% for $V in $L if $V %}$X{{ loop.last }}{% else %}$X{% endfor %};
			{% with $V = $V %}$X$X{% endwith %}$X; {% set $V %}$X$X{% endset %}$X; {% filter upper %}$X$X{% endfilter %}$X;
			{% macro m($V, q=$V) %}$X{{ q }}$X{% endmacro %}$X{{ m($I) }}$X`),
	}}
}

func (g grammar) template() string {
	if g.random.IntN(4) == 0 {
		return g.expand("$X$X", 3)
	}
	return g.expand("{{ $"+string("ANSSL"[g.random.IntN(5)])+" }}", 1+g.random.IntN(3))
}

func (g grammar) expand(text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		choices := g.rules[name[1]].leaves
		if depth > 0 && (!strings.ContainsAny(name, "PGHKTVW") || g.random.IntN(10) == 0) {
			choices = g.rules[name[1]].branches
		}
		return g.expand(choices[g.random.IntN(len(choices))], depth-1-g.random.IntN(2))
	})
}
