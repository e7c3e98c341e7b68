package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/starters"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestStartersDoWhatTheirREADMEsSay(t *testing.T) {
	order := scripted.Entry{Text: `{"product": "bell", "quantity": 2, "urgent": false}`}
	cases := map[string]struct {
		script []scripted.Entry
		// run is the exit code of headrace run, and last is in what the last command prints.
		run  int
		last string
	}{
		"qa":      {[]scripted.Entry{{Text: "30 days [1]."}}, 0, "30 days [1]."},
		"support": {[]scripted.Entry{{Tools: []scripted.ToolCall{{Name: "refund", Arguments: `{"id": "A-17", "euros": 12}`}}}}, exitWaiting, "to call refund"},
		"extract": {[]scripted.Entry{order, order, order}, 0, `"failures":[]`},
	}
	for _, starter := range starters.All() {
		t.Run(starter.Name, func(t *testing.T) {
			c, model := cases[starter.Name], scripted.New(t, cases[starter.Name].script...)
			sh := newShell(t).with(model.Env())
			t.Chdir(t.TempDir())
			sh.run(0, "init", "--template", starter.Name)
			var last result
			for _, line := range regexp.MustCompile(`(?m)^headrace (.*)$`).FindAllStringSubmatch(textOf(t, "README.md"), -1) {
				command, input, redirected := strings.Cut(line[1], " < ")
				if redirected {
					sh.stdin = textOf(t, input)
				}
				args := each(regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(command, -1), func(word string) string { return strings.Trim(word, `"`) })
				last = sh.run(map[string]int{"run": c.run}[args[0]], args...)
			}
			contains(t, last.stdout, c.last)
			same(t, len(model.Requests()), len(c.script))
		})
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	dir := project(t, "qa.yaml", "mine")
	contains(t, newShell(t).run(exitInvalid, "init", dir).stderr, "nothing was written", filepath.Join(dir, "qa.yaml"))
	left, _ := os.ReadDir(dir)
	same(t, len(left), 1)
	same(t, textOf(t, dir, "qa.yaml"), "mine")
}
