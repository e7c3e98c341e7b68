// Package manual reads the repository's Markdown pages for the tests that check them. CONTRIBUTING.md lists the marks that a page may use.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// Page is one Markdown file.
type Page struct {
	// Path starts from the repository's root.
	Path   string
	Blocks []Block
	// Prose is the text outside the blocks.
	Prose string
}

// Block is a fenced block, or a comment that starts with "model:", which has the language "model".
type Block struct {
	// Place is PATH:LINE.
	Place    string
	Language string
	// Marks holds the words after the language, as NAME or NAME=VALUE.
	Marks map[string]string
	Text  string
}

// Has reports whether the block has a mark.
func (b Block) Has(mark string) bool {
	_, ok := b.Marks[mark]
	return ok
}

var block = regexp.MustCompile("(?ms)^( *)```([^\n]*)\n(.*?)^ *```$|^<!-- model:(.*?)-->$")

// Pages returns every page of the manual.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	root := testenv.Root()
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "internal/starters/files/*/README.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parse(strings.TrimPrefix(path, root+"/"), string(text)))
		}
	}
	return pages
}

func parse(path, text string) Page {
	page := Page{Path: path, Prose: block.ReplaceAllString(text, "")}
	for _, at := range block.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		b := Block{Place: fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[0]], "\n")), Marks: map[string]string{}}
		language, marks, _ := strings.Cut(group(2), " ")
		for _, mark := range strings.Fields(marks) {
			name, value, _ := strings.Cut(mark, "=")
			b.Marks[name] = value
		}
		for line := range strings.Lines(group(3)) {
			b.Text += strings.TrimPrefix(line, group(1))
		}
		if b.Language = language; group(4) != "" {
			b.Language, b.Text = "model", group(4)
		}
		page.Blocks = append(page.Blocks, b)
	}
	return page
}

// Command is one command of a block, with what the page shows it to print.
type Command struct {
	Line, Output string
}

// Commands returns the commands of a block in sh or console, and none of any other.
func (b Block) Commands() (commands []Command) {
	if b.Language != "sh" && b.Language != "console" {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(b.Text, "\\\n", " ")) {
		if typed, prompted := strings.CutPrefix(line, "$ "); prompted || b.Language == "sh" || commands == nil {
			commands = append(commands, Command{Line: strings.TrimSpace(typed)})
		} else {
			commands[len(commands)-1].Output += line
		}
	}
	return commands
}
