package detect

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxEntry bounds the work at each place of a text.
const maxEntry = 256

// Words finds the list's words and phrases as whole words, ignoring case, width, invisible characters
// and runs of space. Its findings have the type WORD. It refuses an empty list, and a blank or very long entry.
func Words(list []string) (Detector, error) {
	if len(list) == 0 {
		return nil, errors.New("the list of words is empty")
	}
	f := folding{lower: true, squeeze: true}
	t := newTrie()
	for i, entry := range list {
		word := strings.TrimSpace(f.apply(entry))
		if word == "" {
			return nil, fmt.Errorf("entry %d of the list of words is blank", i+1)
		}
		if utf8.RuneCountInString(word) > maxEntry {
			return nil, fmt.Errorf("entry %d of the list of words is longer than %d characters", i+1, maxEntry)
		}
		t.add(word)
	}
	return scanner{f, func(s string) (found []Finding) {
		for i := t.first.next(s, 0); i < len(s); i = t.first.next(s, i+1) {
			if end := t.longest(s, i); end > i {
				found = append(found, Finding{"WORD", i, end})
			}
		}
		return found
	}}, nil
}

// trie holds words byte by byte. Node 0 is the root.
type trie struct {
	first class
	edges map[uint64]uint64 // from node<<8 | byte
	final []bool
}

func newTrie() *trie {
	return &trie{edges: map[uint64]uint64{}, final: []bool{false}}
}

func (t *trie) add(word string) {
	t.first[word[0]] = true
	var node uint64
	for i := range len(word) {
		edge := node<<8 | uint64(word[i])
		if node = t.edges[edge]; node == 0 {
			node = uint64(len(t.final))
			t.edges[edge] = node
			t.final = append(t.final, false)
		}
	}
	t.final[node] = true
}

// longest returns the end of the longest whole word that starts at start, or start.
func (t *trie) longest(s string, start int) int {
	if insideWord(s, start) {
		return start
	}
	end := start
	var node uint64
	for i := start; i < len(s); i++ {
		if node = t.edges[node<<8|uint64(s[i])]; node == 0 {
			break
		}
		if t.final[node] && !insideWord(s, i+1) {
			end = i + 1
		}
	}
	return end
}
