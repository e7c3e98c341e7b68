package flowtest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/limits"
)

// MostBytes bounds a test file.
const MostBytes = 32 << 20

// defaultSession is that of a case which needs one and names none.
const defaultSession = "test"

// Read parses the text of the test file at path. The file is of no use if there is a problem.
func Read(path, text string, lim limits.Limits) (*File, []Problem) {
	r, file := &reader{dir: filepath.Dir(path)}, &File{}
	documents, unreadable := tree.Read(path, text, tree.Limits{Nesting: lim.Nesting, Bytes: MostBytes, Documents: 1})
	for _, p := range unreadable {
		r.problems = append(r.problems, ProblemAt(p.Place, "%s", p.Message))
	}
	for _, document := range documents {
		root := r.mapping(document.Root, "a test file", "flow", "with", "tests")
		if named := root.Child("flow"); !absent(named) {
			file.Flow = r.path(named)
		} else if file.Flow = FlowBeside(path); file.Flow == "" {
			r.fail(document.Root, "there is no %s.yaml beside this file; name the flow's file with flow: PATH", filepath.Base(stem(path)))
		}
		for _, more := range list(root.Child("with")) {
			file.With = append(file.With, r.path(more))
		}
		lines := map[string]int{}
		for _, n := range list(root.Child("tests")) {
			c := r.testCase(n)
			if line, taken := lines[c.Name]; taken && c.Name != "" {
				r.fail(n, "the test on line %d has the name %q too", line, c.Name)
			}
			file.Cases, lines[c.Name] = append(file.Cases, c), n.Line
		}
	}
	if len(file.Cases)+len(r.problems) == 0 {
		return file, []Problem{{File: path, Message: "has no test; list them under tests:"}}
	}
	return file, r.problems
}

func (r *reader) testCase(n *tree.Node) *Case {
	turnFields := []string{"input", "files", "now", "stand_ins", "decisions", "verdicts", "expect"}
	fields := r.mapping(n, "a test", slices.Concat([]string{"name", "session", "variables", "knowledge", "then", "recorded"}, turnFields)...)
	c := &Case{
		At: n.Place, Name: strings.TrimSpace(r.name(fields.Child("name"))), Session: r.text(fields.Child("session"), "session"),
		Variables: r.object(fields.Child("variables"), "variables"), Knowledge: map[string][]Attachment{}, Turns: []*Turn{r.turn(n.Place, fields)},
	}
	if c.Name == "" {
		r.fail(n, "a test needs a name")
	}
	bases := r.mapping(fields.Child("knowledge"), "knowledge")
	for i, base := range bases.Keys {
		c.Knowledge[base.Text] = r.attachments(bases.Items[i])
	}
	for _, next := range list(fields.Child("then")) {
		c.Turns = append(c.Turns, r.turn(next.Place, r.mapping(next, "an item of then", turnFields...)))
	}
	if c.Session == "" && (len(c.Turns) > 1 || c.Variables.Len() > 0) {
		c.Session = defaultSession
	}
	return c
}

func (r *reader) turn(at tree.Place, n *tree.Node) *Turn {
	t := &Turn{
		At: at, Input: valueOf(n.Child("input")), Files: r.attachments(n.Child("files")),
		StandIns:  readScripts(r, n.Child("stand_ins"), "stand_ins", r.standIn),
		Decisions: readScripts(r, n.Child("decisions"), "decisions", r.decision),
		Verdicts:  readScripts(r, n.Child("verdicts"), "verdicts", func(n *tree.Node) bool { return r.word(n, "a verdict", "pass", "block") == "block" }),
		expect:    r.expectation(n.Child("expect")),
	}
	if now := n.Child("now"); now != nil {
		var err error
		if t.Now, err = time.Parse(time.RFC3339, now.Scalar()); err != nil {
			r.fail(now, "now must be a time such as 2030-01-31T09:00:00Z, not %s", now.Describe())
		}
	}
	if recorded := n.Child("recorded"); recorded != nil {
		t.Recorded = []*Call{}
		for _, call := range list(recorded) {
			t.Recorded = append(t.Recorded, r.call(call))
		}
	}
	return t
}

// path reads a path from the test file's folder to something that exists.
func (r *reader) path(n *tree.Node) string {
	path := filepath.FromSlash(strings.ReplaceAll(r.text(n, "a path"), `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	if _, err := os.Stat(path); err != nil || n.Scalar() == "" {
		r.fail(n, "there is no file %s; paths start from the test file's folder", n.Describe())
	}
	return path
}

// attachments reads paths, of which a folder stands for the files in it that are not hidden.
func (r *reader) attachments(n *tree.Node) (files []Attachment) {
	for _, item := range list(n) {
		if item.Child("file_id") != nil {
			files = append(files, Attachment{Reference: item.Value()})
			continue
		}
		root := r.path(item)
		err := walk(root, func(path string) {
			name, _ := filepath.Rel(filepath.Dir(root), path)
			files = append(files, Attachment{Name: filepath.ToSlash(name), Open: func() (io.ReadCloser, error) { return os.Open(path) }})
		})
		if err != nil && !os.IsNotExist(err) {
			r.fail(item, "%v", err)
		}
	}
	return files
}
