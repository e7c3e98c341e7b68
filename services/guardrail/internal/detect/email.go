package detect

import (
	"strings"
	"unicode/utf8"
)

var (
	localChar = classOf(alnumChars + "._%+-'")
	hostChar  = classOf(alnumChars + "-")
)

func emails(s string) (found []Finding) {
	for sign := index(s, 0, "@"); sign >= 0; sign = index(s, sign+1, "@") {
		start := localStart(s, sign)
		if start == sign {
			continue
		}
		if end, top := hostEnd(s, sign+1); top != "" && !imageSuffixes[top] {
			found = append(found, Finding{EmailAddress, start, end})
		}
	}
	return merge(found)
}

// imageSuffixes end names such as logo@2x.png.
var imageSuffixes = setOf("png jpg jpeg gif svg webp")

func localStart(s string, sign int) int {
	if at(s, sign-1) == '"' {
		from := max(0, sign-65)
		if quote := strings.LastIndexAny(s[from:sign-1], "\"\n"); quote >= 0 && s[from+quote] == '"' {
			return from + quote
		}
	}
	start := sign
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if !localChar.has(s[start-1]) && !inWord(r) || r == '.' && s[start] == '.' {
			break
		}
		start -= size
	}
	for s[start] == '.' || s[start] == '\'' {
		start++
	}
	return start
}

// hostEnd reads the labels from start on, and returns the end of the last one that can be a top-level domain,
// and that label. The label is empty if there is none.
func hostEnd(s string, start int) (end int, top string) {
	for i := start; ; i++ {
		label := i
		for i < len(s) {
			r, size := utf8.DecodeRuneInString(s[i:])
			if !hostChar.has(s[i]) && !inWord(r) {
				break
			}
			i += size
		}
		if i == label {
			return end, top
		}
		name := s[label:i]
		if !strings.HasPrefix(name, "xn--") {
			name = name[:cueWord.skip(name, 0)]
		}
		if label > start && len(name) >= 2 {
			end, top = label+len(name), name
		}
		if at(s, i) != '.' {
			return end, top
		}
	}
}
