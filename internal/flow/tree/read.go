package tree

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	byteOrderMark = "\uFEFF"
	// mostProblems bounds the work spent on a hopeless file.
	mostProblems = 1000
)

// Document is one document of a file.
type Document struct {
	Root *Node
	// Text is its source, which reads the same alone.
	Text string
}

// Limits bounds what one file may expand to.
type Limits struct {
	Nesting int
	// Bytes bounds the size of a file once its aliases are written out.
	Bytes     int
	Documents int
}

// Read returns the documents of a file that are not empty. A problem in one does not hide the others.
func Read(name, text string, limits Limits) ([]Document, []Problem) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	file := &File{Name: name, lines: strings.Split(text, "\n")}
	r := &reader{file: file, limits: limits}
	var documents []Document
	first, count := 0, 0
	finish := func(end int) {
		lines := file.lines[first:end]
		if count > limits.Documents || len(r.problems) >= mostProblems || !hasContent(lines) {
			return
		}
		r.firstLine = first
		if count++; count > limits.Documents {
			r.report(r.place(1, 1), "a file may hold at most %d documents", limits.Documents)
			documents = nil
			return
		}
		source := strings.TrimSuffix(strings.Join(lines, "\n"), "\n") + "\n"
		if root := r.document(source); root != nil && root.Kind != Null {
			documents = append(documents, Document{root, source})
		}
	}
	for i := range file.lines {
		if i == first || strings.HasPrefix(file.lines[i], byteOrderMark+"---") {
			file.lines[i] = strings.TrimPrefix(file.lines[i], byteOrderMark)
		}
		// YAML allows this at the start of a line only between documents.
		if rest, ok := strings.CutPrefix(file.lines[i], "---"); ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t') {
			finish(i)
			if first = i; strings.TrimSpace(rest) == "" {
				first++
			}
		}
	}
	finish(len(file.lines))
	return documents, r.problems
}

func hasContent(lines []string) bool {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && line != "..." && line[0] != '#' && line[0] != '%' {
			return true
		}
	}
	return false
}

type reader struct {
	file      *File
	limits    Limits
	firstLine int // how many lines stand before the present document
	// starts is set if the YAML parser counts its lines in another way.
	starts   []Place
	expanded int
	problems []Problem
	// letters holds the characters of the line lettersOf, since one long line may be looked into many times.
	letters   []rune
	lettersOf int
}

const tooDeep = "nested deeper than the limit of %d (--max-nesting)"

// giveUp unwinds the reading of a document that passes a limit.
type giveUp struct{}

func (r *reader) document(source string) (root *Node) {
	defer func() {
		if cause := recover(); cause != nil && cause != (giveUp{}) {
			panic(cause)
		}
	}()
	if jsontext.Value(source).IsValid(jsontext.AllowDuplicateNames(true)) {
		return r.json(source)
	}
	return r.yaml(source)
}

func (r *reader) place(line, column int) Place {
	return Place{r.file, r.firstLine + max(line, 1), max(column, 1)}
}

func (r *reader) report(at Place, format string, args ...any) {
	if len(r.problems) < mostProblems {
		r.problems = append(r.problems, Problem{at, fmt.Sprintf(format, args...)})
	}
}

func (r *reader) checkDepth(at Place, depth int) {
	if depth > r.limits.Nesting {
		r.report(at, tooDeep, r.limits.Nesting)
		panic(giveUp{})
	}
}

// members collects the entries of a map, and refuses a key that is given twice.
type members struct {
	*Node
	seen map[string]Place
}

func newMembers(at Place) members {
	return members{&Node{Place: at, Kind: Map}, map[string]Place{}}
}

func (m members) add(r *reader, key, item *Node) {
	if first, repeated := m.seen[key.Text]; repeated {
		r.report(key.Place, "%s is given twice; the first is on line %d", key.Describe(), first.Line)
		return
	}
	m.seen[key.Text] = key.Place
	m.Keys, m.Items = append(m.Keys, key), append(m.Items, item)
}
