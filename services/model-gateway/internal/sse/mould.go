package sse

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Mould reads the events that differ from an earlier one in a single JSON string, as nearly
// all of an answer's do, by comparing bytes. That costs a fraction of decoding them.
type Mould struct {
	before, after, scratch []byte
}

// Learn takes the shape of an event that was decoded in full, and said nothing but text, in the
// member whose quoted name and colon are key. It learns nothing if that member is not plain to see.
func (m *Mould) Learn(data []byte, key, text string) {
	m.before = m.before[:0]
	at := bytes.Index(data, []byte(key))
	if at < 0 || bytes.Contains(data[at+len(key):], []byte(key)) {
		return
	}
	rest := bytes.TrimLeft(data[at+len(key):], " ")
	if found, after, ok := m.cutString(rest); ok && found == text {
		m.before, m.after = append(m.before, data[:len(data)-len(rest)]...), append(m.after[:0], unpadded(after)...)
	}
}

// Match returns the text of an event that has the learnt shape.
func (m *Mould) Match(data []byte) (string, bool) {
	rest, ok := bytes.CutPrefix(data, m.before)
	if !ok || len(m.before) == 0 {
		return "", false
	}
	text, after, ok := m.cutString(rest)
	return text, ok && bytes.Equal(unpadded(after), m.after)
}

// cutString reads the JSON string that data starts with.
func (m *Mould) cutString(data []byte) (text string, rest []byte, ok bool) {
	if len(data) == 0 || data[0] != '"' {
		return "", nil, false
	}
	escaped := false
	for i := 1; i < len(data) && data[i] >= ' '; i++ {
		switch {
		case data[i] == '\\':
			escaped = true
			i++
		case data[i] == '"' && !escaped:
			return string(data[1:i]), data[i+1:], utf8.Valid(data[1:i])
		case data[i] == '"':
			var err error
			m.scratch, err = jsontext.AppendUnquote(m.scratch[:0], data[:i+1])
			return string(m.scratch), data[i+1:], err == nil
		}
	}
	return "", nil, false
}

// unpadded returns the end of an event without its last brace and the padding with which providers
// hide a token's length: Anthropic's spaces, and OpenAI's and Mistral's member of random letters.
func unpadded(end []byte) []byte {
	end, closed := bytes.CutSuffix(end, []byte("}"))
	if !closed {
		return nil
	}
	end = bytes.TrimRight(end, " ")
	if open, quoted := bytes.CutSuffix(end, []byte(`"`)); quoted {
		n := len(open)
		for n > 0 && open[n-1] > '"' && open[n-1] != '\\' {
			n--
		}
		for _, member := range [...]string{`,"obfuscation":"`, `,"p":"`} {
			if bytes.HasSuffix(open[:n], []byte(member)) {
				return open[:n]
			}
		}
	}
	return end
}
