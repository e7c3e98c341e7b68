package jinja

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	tokenEOF tokenKind = iota
	tokenText
	tokenPrintStart
	tokenPrintEnd
	tokenTagStart
	tokenTagEnd
	tokenName
	tokenOperator
	tokenString
	tokenNumber
)

type token struct {
	kind  tokenKind
	at    int
	text  string
	value any // of a number
}

const spacePattern = `[\s\v\x1c-\x1f\x{85}\p{Z}]*`

var (
	rawStart = regexp.MustCompile(`^` + spacePattern + `raw` + spacePattern + `(-?)%\}`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)` + spacePattern + `endraw` + spacePattern + `([-+]?)%\}`)
)

type lexer struct {
	source string
	at     int
	tokens []token
}

func lex(source string) []token {
	l := &lexer{source: source}
	for l.at < len(source) {
		start := l.nextDelimiter()
		marker := ""
		if start+2 < len(source) && strings.ContainsRune("-+", rune(source[start+2])) {
			marker = source[start+2 : start+3]
		}
		l.text(start, marker)
		if start == len(source) {
			break
		}
		l.at = start + 2 + len(marker)
		switch source[start+1] {
		case '#':
			l.comment(start)
		case '{':
			l.code(token{kind: tokenPrintStart, at: start, text: "{{"}, tokenPrintEnd, "}}")
		default:
			if !l.raw(start) {
				l.code(token{kind: tokenTagStart, at: start, text: "{%"}, tokenTagEnd, "%}")
			}
		}
	}
	return append(l.tokens, token{kind: tokenEOF, at: len(source)})
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) nextDelimiter() int {
	for i := l.at; i+1 < len(l.source); i++ {
		if l.source[i] == '{' && strings.IndexByte("{%#", l.source[i+1]) >= 0 {
			return i
		}
	}
	return len(l.source)
}

// text emits the literal text up to end. marker is the whitespace control that follows it.
func (l *lexer) text(end int, marker string) {
	text := l.source[l.at:end]
	if marker == "-" {
		text = strings.TrimRightFunc(text, isSpace)
	}
	if text != "" {
		l.tokens = append(l.tokens, token{kind: tokenText, at: l.at, text: text})
	}
}

func (l *lexer) skipSpace() {
	l.at = len(l.source) - len(strings.TrimLeftFunc(l.rest(), isSpace))
}

func (l *lexer) comment(start int) {
	body, _, closed := strings.Cut(l.rest(), "#}")
	if !closed {
		panic(syntaxErrorf(start, `this comment has no closing "#}"`))
	}
	l.at += len(body) + 2
	if strings.HasSuffix(body, "-") {
		l.skipSpace()
	}
}

func (l *lexer) raw(start int) bool {
	opening := rawStart.FindStringSubmatch(l.rest())
	if opening == nil {
		return false
	}
	l.at += len(opening[0])
	if opening[1] == "-" {
		l.skipSpace()
	}
	rest := l.rest()
	m := rawEnd.FindStringSubmatchIndex(rest)
	if m == nil {
		panic(syntaxErrorf(start, `this "raw" has no {%% endraw %%}`))
	}
	l.text(l.at+m[0], rest[m[2]:m[3]])
	l.at += m[1]
	if rest[m[4]:m[5]] == "-" {
		l.skipSpace()
	}
	return true
}

// code lexes up to closer, which does not count inside brackets.
func (l *lexer) code(opening token, end tokenKind, closer string) {
	l.tokens = append(l.tokens, opening)
	var expected []byte
	for {
		l.skipSpace()
		if l.rest() == "" {
			panic(syntaxErrorf(opening.at, "this %q has no closing %q", opening.text, closer))
		}
		if len(expected) == 0 && l.close(end, closer) {
			return
		}
		t := l.token()
		l.tokens = append(l.tokens, t)
		if t.kind != tokenOperator {
			continue
		}
		if i := strings.Index("([{", t.text); i >= 0 {
			expected = append(expected, ")]}"[i])
		} else if t.is(")", "]", "}") {
			if len(expected) == 0 {
				panic(syntaxErrorf(t.at, "unexpected %q, expected %q", t.text, closer))
			}
			if want := expected[len(expected)-1]; want != t.text[0] {
				panic(syntaxErrorf(t.at, "unexpected %q, expected %q", t.text, string(want)))
			}
			expected = expected[:len(expected)-1]
		}
	}
}

func (l *lexer) close(kind tokenKind, closer string) bool {
	rest, marker := l.rest(), 0
	if rest[0] == '-' || rest[0] == '+' && kind == tokenTagEnd {
		marker = 1
	}
	if !strings.HasPrefix(rest[marker:], closer) {
		return false
	}
	l.tokens = append(l.tokens, token{kind: kind, at: l.at, text: closer})
	l.at += marker + len(closer)
	if rest[0] == '-' {
		l.skipSpace()
	}
	return true
}

func (l *lexer) token() token {
	rest := l.rest()
	c, _ := utf8.DecodeRuneInString(rest)
	switch {
	case c >= '0' && c <= '9':
		return l.number()
	case c == '"' || c == '\'':
		return l.quoted()
	case isNameStart(c):
		return l.take(tokenName, len(rest)-len(strings.TrimLeftFunc(rest, isNamePart)))
	}
	for _, operator := range [...]string{"//", "**", "==", "!=", "<=", ">="} {
		if strings.HasPrefix(rest, operator) {
			return l.take(tokenOperator, 2)
		}
	}
	if !strings.ContainsRune("+-/*%~[](){}<>=.:|,", c) {
		panic(syntaxErrorf(l.at, "unexpected character %q", c))
	}
	return l.take(tokenOperator, 1)
}

func (l *lexer) take(kind tokenKind, size int) token {
	l.at += size
	return token{kind: kind, at: l.at - size, text: l.source[l.at-size : l.at]}
}

func isNameStart(c rune) bool {
	return c == '_' || unicode.IsLetter(c) || unicode.In(c, unicode.Nl, unicode.Other_ID_Start)
}

func isNamePart(c rune) bool {
	return isNameStart(c) || unicode.In(c, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc, unicode.Other_ID_Continue)
}
