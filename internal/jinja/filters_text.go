package jinja

import "strings"

func textFilters() builtins {
	return builtins{
		"upper":      textMapping((*render).upper),
		"lower":      textMapping((*render).lower),
		"capitalize": textMapping((*render).capitalize),
		"string":     textMapping(func(_ *render, s string) string { return s }),
		"title":      define(titleFilter, ""),
		"indent":     define(indentFilter, "width first blank", 4, false, false),
		"truncate":   define(truncateFilter, "length killwords end leeway", 255, false, "...", nil),
		"wordwrap":   define(wordwrapFilter, "width break_long_words wrapstring break_on_hyphens", 79, true, nil, true),
		"format":     variadic(formatFilter),
		"center":     define(func(r *render, v any, a []any) any { return r.justify(v, a[0], " ", '^') }, "width", 80),
		"trim":       define(func(r *render, v any, a []any) any { return r.strip(v, a[0], strings.TrimFunc) }, "chars", nil),
		"replace": define(func(r *render, v any, a []any) any {
			count := -1
			if a[2] != nil {
				count = needInt(a[2], "the count")
			}
			return r.replace(r.text(v), r.text(a[0]), r.text(a[1]), count)
		}, "old new count", nil),
		"wordcount": define(func(r *render, v any, _ []any) any {
			count := 0
			for range strings.FieldsFuncSeq(r.text(v), func(c rune) bool { return !isWordPart(c) }) {
				r.spend(1)
				count++
			}
			return count
		}, ""),
	}
}

func titleFilter(r *render, v any, _ []any) any {
	inWord := func(c rune) bool { return !isSpace(c) && !strings.ContainsRune("-({[<", c) }
	return r.mapRuns(r.text(v), inWord, func(word string) string {
		second := byteOffset(word, 1)
		return r.upper(word[:second]) + r.lower(word[second:])
	})
}

func formatFilter(r *render, v any, a arguments) any {
	format := like(v, r.text(v))
	if a.named.len() == 0 {
		return r.percentFormat(format, &tuple{items: a.positional})
	}
	if len(a.positional) > 0 {
		panic(errorf("format takes its values either in order or by name, not both"))
	}
	return r.percentFormat(format, a.named)
}

func indentFilter(r *render, v any, a []any) any {
	s := needText(v, "the value to indent")
	indent, ok := asText(a[0])
	if !ok {
		indent = r.repeat(" ", needInt(a[0], "the width"))
	}
	if isMarkup(a[0]) && !isMarkup(v) {
		panic(errorf("indenting with escaped text is not supported"))
	}
	first, blank := truth(a[1]), truth(a[2])
	return like(v, r.build(func() {
		for i, line := range r.lines(r.concat(s, "\n"), false) {
			if i > 0 {
				r.write("\n")
			}
			if i == 0 && first || i > 0 && (blank || line != "") {
				r.write(indent)
			}
			r.print(line)
		}
	}))
}

func truncateFilter(r *render, v any, a []any) any {
	length, end, leeway := sliceIndex(a[0]), a[2], 5
	if a[3] != nil {
		leeway = sliceIndex(a[3])
	}
	kept := length - r.length(end)
	if kept < 0 || leeway < 0 {
		panic(errorf("truncate needs a length that has room for the ending, and a leeway of at least 0"))
	}
	if r.length(v) <= length+leeway {
		return v
	}
	s := needText(v, "the value to truncate")
	s = s[:byteOffset(s, kept)]
	if i := strings.LastIndexByte(s, ' '); i >= 0 && !truth(a[1]) {
		s = s[:i]
	}
	return r.add(like(v, s), end)
}
