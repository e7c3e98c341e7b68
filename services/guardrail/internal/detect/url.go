package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

var (
	urlChar = classOf(alnumChars + "-._~:/?#[]@!$&'()*+,;=%")

	genericDomains = setOf("com org net edu gov mil biz xyz")
	// wordDomains are countries' domains that more often end a file's name, a field's, or a sentence without its space.
	wordDomains = setOf("ac ad am as at by cc do gd id im in is it la ma md me mk ml mm mo ms my no pl pm ps py re rs sh so st tf to ts us")
)

// urls finds addresses that have a scheme.
func urls(s string) (found []Finding) {
	for i := index(s, 0, "://"); i >= 0; i = index(s, i, "://") {
		start, host := alnum.skipBack(s, i), i+len("://")
		scheme := i - start
		i = host
		if scheme < 2 {
			continue
		}
		if end := urlEnd(s, host); end > host {
			found, i = append(found, Finding{URL, start, end}), end
		}
	}
	return found
}

// domains finds addresses without a scheme.
func domains(s string) (found []Finding) {
	for dot := index(s, 0, "."); dot >= 0; {
		start, next := hostChar.skipBack(s, dot), dot
		for start < dot && at(s, next) == '.' && hostChar.has(at(s, next+1)) {
			next = hostChar.skip(s, next+1)
		}
		if next == dot {
			next = dot + 1
		} else if end, top := hostEnd(s[:next], start); top != "" && at(s, start-1) != '/' && isDomain(s[start:end], top, at(s, end)) {
			if after := at(s, end); after == '/' || after == '?' || after == ':' && digit.has(at(s, end+1)) {
				end = urlEnd(s, end)
			}
			found, next = append(found, Finding{URL, start, end}), max(next, end)
		}
		dot = index(s, next, ".")
	}
	return found
}

func isDomain(host, top string, after byte) bool {
	if len(host) > 253 || after == '(' || after == '_' || alnum.has(after) {
		return false
	}
	lower := strings.ToLower(host)
	if strings.HasPrefix(lower, "www.") {
		return strings.Count(lower, ".") > 1
	}
	if genericDomains[lower[len(lower)-len(top):]] {
		return !upper.has(top[0]) || upper.all(top)
	}
	if upper.any(top) || strings.HasPrefix(host, "self.") || strings.HasPrefix(host, "this.") || len(top) > 2 && after != '/' {
		return false
	}
	suffix, official := publicsuffix.PublicSuffix(lower)
	compound := strings.Contains(suffix, ".")
	return (official || compound) && (after == '/' || compound || !wordDomains[top])
}

// urlEnd returns the end of the address that continues at start, without the punctuation of the sentence around it.
func urlEnd(s string, start int) int {
	end, depth := start, 0
	for i := start; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if !urlChar.has(s[i]) && !unicode.In(r, unicode.L, unicode.M) {
			break
		}
		i += size
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			if depth--; depth < 0 {
				return end
			}
			end = i
		case '.', ',', ';', ':', '!', '?', '\'', '*':
		default:
			end = i
		}
	}
	return end
}
