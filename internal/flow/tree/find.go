package tree

import (
	"strings"
	"unicode/utf8"
)

// Find returns the place of a needle inside n, or n's own place if it cannot be told.
// In a scalar it passes over the first skip needles.
func (n *Node) Find(needle string, skip int) Place {
	if needle == "" {
		return n.Place
	}
	holder := n.holder(needle)
	if holder == nil {
		return n.Place
	}
	// Escapes and folding make the text differ from its source, so the source is searched, for about as far.
	budget := 2*len(holder.Text) + 200
	for line := holder.Line; line <= len(holder.File.lines) && budget > 0; line++ {
		text, from := holder.File.lines[line-1], 0
		for column := 1; line == holder.Line && column < holder.Column && from < len(text); column++ {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += size
		}
		budget -= len(strings.TrimSpace(text[from:]))
		for i := strings.Index(text[from:], needle); i >= 0; i = strings.Index(text[from:], needle) {
			if skip--; skip < 0 {
				return Place{holder.File, line, utf8.RuneCountInString(text[:from+i]) + 1}
			}
			from += i + len(needle)
		}
	}
	return holder.Place
}

// holder returns the first scalar in n that holds needle, or nil.
func (n *Node) holder(needle string) *Node {
	if strings.Contains(n.Text, needle) {
		return n
	}
	for _, item := range n.Items {
		if found := item.holder(needle); found != nil {
			return found
		}
	}
	return nil
}
