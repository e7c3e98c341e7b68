package jinja

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	floatLiteral   = regexp.MustCompile(`^\d(_?\d)*((\.\d(_?\d)*)?[eE][-+]?\d(_?\d)*|\.\d(_?\d)*)`)
	integerLiteral = regexp.MustCompile(`^(0[bB](_?[01])+|0[oO](_?[0-7])+|0[xX](_?[\da-fA-F])+|[1-9](_?\d)*|0(_?0)*)`)
)

func (l *lexer) number() token {
	// After a dot, as in rows.0.1, digits are an index and never a float.
	if l.source[l.at-1] != '.' {
		if text := floatLiteral.FindString(l.rest()); text != "" {
			t := l.take(tokenNumber, len(text))
			t.value, _ = parseFloat(text)
			return t
		}
	}
	t := l.take(tokenNumber, len(integerLiteral.FindString(l.rest())))
	if len(t.text) > maxIntegerDigits {
		panic(syntaxErrorf(t.at, "this number has more than %d digits", maxIntegerDigits))
	}
	n, _ := new(big.Int).SetString(t.text, 0)
	t.value = narrow(n)
	return t
}

func (l *lexer) quoted() token {
	t := token{kind: tokenString, at: l.at}
	quote := l.source[l.at]
	var text strings.Builder
	for l.at++; l.at < len(l.source); {
		c := l.source[l.at]
		l.at++
		switch {
		case c == quote:
			t.text = text.String()
			return t
		case c == '\\' && l.at < len(l.source):
			text.WriteString(l.escape())
		default:
			text.WriteByte(c)
		}
	}
	panic(syntaxErrorf(t.at, "this string has no closing quote"))
}

// escape decodes what follows a backslash, as Python does.
func (l *lexer) escape() string {
	start, rest := l.at-1, l.rest()
	c, size := utf8.DecodeRuneInString(rest)
	l.at += size
	if i := strings.IndexRune(`abfnrtv\'"`, c); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1]
	}
	switch {
	case c == '\n':
		return ""
	case c == 'N':
		panic(syntaxErrorf(start, `\N{...} is not supported; write the character itself or \uXXXX`))
	case c >= '0' && c <= '7':
		code := c - '0'
		for ; l.at < min(start+4, len(l.source)) && l.source[l.at] >= '0' && l.source[l.at] <= '7'; l.at++ {
			code = code*8 + rune(l.source[l.at]-'0')
		}
		return string(code)
	case c == 'x' || c == 'u' || c == 'U':
		digits := 2 << strings.IndexRune("xuU", c)
		code, err := strconv.ParseUint(rest[1:min(1+digits, len(rest))], 16, 31)
		if err != nil || len(rest) <= digits || !utf8.ValidRune(rune(code)) {
			panic(syntaxErrorf(start, `\%c needs the %d hexadecimal digits of a character; write \\ for a backslash`, c, digits))
		}
		l.at += digits
		return string(rune(code))
	case c >= utf8.RuneSelf:
		// Jinja2 escapes the character first, and the two backslashes then make one.
		return hexEscape(c)
	default:
		return `\` + string(c)
	}
}

func hexEscape(c rune) string {
	switch {
	case c <= 0xff:
		return fmt.Sprintf(`\x%02x`, c)
	case c <= 0xffff:
		return fmt.Sprintf(`\u%04x`, c)
	default:
		return fmt.Sprintf(`\U%08x`, c)
	}
}
