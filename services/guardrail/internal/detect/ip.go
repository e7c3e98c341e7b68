package detect

import (
	"net/netip"
	"strings"
)

var ipv6Char = classOf(digitChars + "abcdefABCDEF:.")

func ipAddresses(s string) []Finding {
	return merge(append(ipv4s(s), ipv6s(s)...))
}

func ipv4s(s string) (found []Finding) {
	for i := digit.next(s, 0); i < len(s); i = digit.next(s, digit.skip(s, i)) {
		end := dottedQuad(s, i)
		if end == i || alnum.has(at(s, i-1)) || at(s, i-1) == '.' && digit.has(at(s, i-2)) ||
			alnum.has(at(s, end)) || at(s, end) == '.' && digit.has(at(s, end+1)) {
			continue
		}
		word := blank.skipBack(s, i)
		if cueOf(s[letter.skipBack(s, word):word]) != versionCue && !strings.HasSuffix(s[:word], ">=") && !strings.HasSuffix(s[:word], "<=") {
			found = append(found, Finding{IPAddress, i, end})
		}
	}
	return found
}

// dottedQuad returns the end of four numbers up to 255 with dots between them, or start.
func dottedQuad(s string, start int) int {
	i := start
	for part := range 4 {
		end := digit.skip(s, i)
		if end == i || end-i > 3 || end-i == 3 && s[i:end] > "255" || part < 3 && at(s, end) != '.' {
			return start
		}
		i = end + 1
	}
	return i - 1
}

func ipv6s(s string) (found []Finding) {
	for colon := index(s, 0, ":"); colon >= 0; {
		start, end := ipv6Char.skipBack(s, colon), ipv6Char.skip(s, colon)
		next := index(s, end, ":")
		if alnum.has(at(s, start-1)) || s[start] == ':' && at(s, start+1) != ':' { // a label, as in "source:2001:db8::1"
			start = colon + 1
		}
		address := strings.TrimRight(s[start:end], ".")
		if !strings.HasSuffix(address, "::") {
			address = strings.TrimSuffix(address, ":")
		}
		if !alnum.has(at(s, start+len(address))) && isIPv6(address, at(s, start-1) == '[') {
			found = append(found, Finding{IPAddress, start, start + len(address)})
		}
		colon = next
	}
	return found
}

// isIPv6 leaves out what is valid but usually code: a::b, and slices such as [1::2].
func isIPv6(address string, bracketed bool) bool {
	if len(address) > 45 || strings.Count(address, ":") < 6 && !strings.Contains(address, "::") || !digit.any(address) ||
		len(address) < 6 && (bracketed || address != "::1") {
		return false
	}
	_, err := netip.ParseAddr(address)
	return err == nil
}
