package detect

import (
	"math"
	"strings"
)

var (
	assigns      = classOf("=:")
	quote        = classOf("\"'`")
	afterName    = classOf("\"' \t\\]")
	valueEnd     = classOf(" \t\r\n\"'`")
	authorityEnd = classOf(" \t\r\n\"/<>")
	symbol       = classOf("!#$%&*+=?@^~")
)

// urlPasswords finds the password in scheme://user:password@host.
func urlPasswords(s string) (found []Finding) {
	for i := index(s, 0, "://"); i >= 0; i = index(s, i, "://") {
		i += len("://")
		authority := s[i:authorityEnd.next(s, i)]
		colon, sign := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
		if colon >= 0 && sign > colon+1 && !placeholder(authority[colon+1:sign]) {
			found = append(found, Finding{Password, i + colon + 1, i + sign})
		}
	}
	return found
}

// assignments finds the values of names such as api_key and password, in code, settings, JSON, queries and headers.
func assignments(s string) (found []Finding) {
	for i := assigns.next(s, 0); i < len(s); i = assigns.next(s, i) {
		nameEnd := afterName.skipBack(s, i)
		kind := secretName(s[tokenChar.skipBack(s, nameEnd):nameEnd])
		if i++; kind == "" {
			continue
		}
		start, end := assignedValue(s, i)
		if value := s[start:end]; !placeholder(value) && (kind == Password && chosen(value) || len(value) >= 16 && !blank.any(value) && generated(value) && entropy(value) >= 3) {
			found = append(found, Finding{kind, start, end})
		}
		i = end
	}
	return found
}

// secretName returns the type of secret that a name announces, if any.
func secretName(name string) string {
	ends := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix) {
				return true
			}
		}
		return false
	}
	switch {
	case len(name) < 3:
		return ""
	case ends("password", "passwd", "passphrase", "pwd", "_pass"):
		return Password
	case ends("public_key", "publickey", "page_token", "pagetoken", "idempotency_key", "idempotency-key", "idempotencykey", "cache_key", "primary_key"):
		return ""
	case ends("secret", "token", "_key", "-key", "apikey", "accesskey", "secretkey", "accountkey", "privatekey", "credential", "credentials", "authorization"):
		return APIKey
	}
	return ""
}

// assignedValue returns the value that follows an assignment's sign, without its quotes or a header's scheme.
func assignedValue(s string, i int) (start, end int) {
	if at(s, i) == '=' || at(s, i) == '>' {
		i++
	}
	if start = blank.skip(s, i); at(s, start) == '\\' && quote.has(at(s, start+1)) {
		start++
	}
	closing := at(s, start)
	if quote.has(closing) {
		start++
	}
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if strings.EqualFold(s[start:min(len(s), start+len(scheme))], scheme) {
			start += len(scheme)
		}
	}
	for end = start; end < len(s); end++ {
		c := s[end]
		if quote.has(closing) {
			if c == closing || c == '\n' {
				return start, start + len(strings.TrimRight(s[start:end], "\\\r"))
			}
		} else if valueEnd.has(c) || (c == '&' || c == ';') && at(s, tokenChar.skip(s, end+1)) == '=' {
			break
		}
	}
	return start, start + len(strings.TrimRight(s[start:end], ".,;"))
}

// placeholder reports whether a value stands for a secret that is kept elsewhere.
func placeholder(value string) bool {
	lower := strings.ToLower(value)
	for _, prefix := range [...]string{"${", "$(", "{", "<", "[", "%(", "%s", "your", "os.", "env.", "process.env", "/", "./", "~/"} {
		if strings.HasPrefix(lower, prefix) && (prefix != "/" || strings.Count(value, "/") > 1 && !upper.any(value)) {
			return true
		}
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && tokenChar.all(name) && name == strings.ToUpper(name) {
		return true
	}
	open := strings.IndexAny(value, "([")
	call := open > 0 && dottedChar.all(value[:open]) && strings.ContainsAny(value[len(value)-1:], "([)]")
	return call || strings.Trim(lower, "*x.•") == "" || lower == "password" || lower == "pass"
}

// chosen reports whether a value looks like a password and not like a word of a sentence or a variable's name.
func chosen(value string) bool {
	return len(value) >= 6 && entropy(value) >= 2 && (digit.any(value) || symbol.any(value)) && strings.Count(value, " ") < 2
}

// generated reports whether a value changes between digits, capitals and small letters more often than names do.
func generated(value string) bool {
	changes, chars := 0, 0
	for i := 1; i < len(value); i++ {
		if a, b := value[i-1], value[i]; alnum.has(a) && alnum.has(b) {
			chars++
			if digit.has(a) != digit.has(b) {
				changes += 2
			} else if !upper.has(a) && upper.has(b) {
				changes++
			}
		}
	}
	return changes >= 3 && changes*6 >= chars
}

// entropy is Shannon's, in bits per byte.
func entropy(value string) (bits float64) {
	var counts [256]int32
	for i := range len(value) {
		counts[value[i]]++
	}
	for i := range len(value) {
		if n := counts[value[i]]; n > 0 {
			share := float64(n) / float64(len(value))
			bits -= share * math.Log2(share)
			counts[value[i]] = 0
		}
	}
	return bits
}
