package jinja_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	answersFile   = "testdata/answers.jsonl"
	variablesFile = "testdata/variables.json"
)

var (
	update = flag.Bool("update", false, "record Jinja2's answers to the templates in "+answersFile)
	seed   = flag.Uint64("seed", 1, "the seed of the random templates")
	count  = flag.Int("templates", 1500, "how many random templates to compare with Jinja2")
)

// answer is what Jinja2 made of a template. Error is the name of its exception.
type answer struct {
	Template, Output, Error string
}

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sampleScope(t testing.TB) variables {
	t.Helper()
	v, err := value.Parse(readFile(t, variablesFile))
	if err != nil {
		t.Fatal(err)
	}
	return variables{v.(*value.Object)}
}

func decodeAnswers(t testing.TB, data []byte) (answers []answer) {
	t.Helper()
	for line := range bytes.Lines(data) {
		var a answer
		if err := json.Unmarshal(line, &a); err != nil {
			t.Fatal(err)
		}
		answers = append(answers, a)
	}
	return answers
}

func askJinja2(t *testing.T, templates []string) []byte {
	t.Helper()
	input, err := json.Marshal(templates)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Python(t), "testdata/oracle.py", variablesFile)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func run(t testing.TB, src string, scope jinja.Scope, limits jinja.Limits) (output string, err error) {
	t.Helper()
	template, err := jinja.Compile(src)
	if err == nil {
		output, err = template.Render(t.Context(), scope, limits)
	}
	if err != nil && strings.Contains(err.Error(), "internal error:") {
		t.Errorf("%q: %v", src, err)
	}
	return output, err
}

func TestRecordedAnswers(t *testing.T) {
	scope := sampleScope(t)
	before := value.JSON(scope.Object)
	for _, want := range decodeAnswers(t, readFile(t, answersFile)) {
		got, err := run(t, want.Template, scope, jinja.Limits{})
		if got != want.Output || (err != nil) != (want.Error != "") {
			t.Errorf("%s\n got %q, %v\nwant %q, %s", want.Template, got, err, want.Output, want.Error)
		}
	}
	if after := value.JSON(scope.Object); !bytes.Equal(before, after) {
		t.Errorf("the templates changed their variables to %s", after)
	}
}

func TestRecordedAnswersAreJinja2s(t *testing.T) {
	recorded := decodeAnswers(t, readFile(t, answersFile))
	var templates []string
	for _, a := range recorded {
		templates = append(templates, a.Template)
	}
	output := askJinja2(t, templates)
	if *update {
		if err := os.WriteFile(answersFile, output, 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for i, live := range decodeAnswers(t, output) {
		if live != recorded[i] {
			t.Errorf("Jinja2 answers %+v, but %+v is recorded", live, recorded[i])
		}
	}
}

// A random template may be refused where Jinja2 renders it, but only rarely,
// and it never renders differently.
func TestRandomTemplatesAgreeWithJinja2(t *testing.T) {
	scope, g := sampleScope(t), newGrammar(*seed)
	var templates []string
	for len(templates) < *count {
		// Jinja2 has no limits, so it is spared whatever exceeds small ones.
		src := g.template()
		if _, err := run(t, src, scope, jinja.Limits{Steps: 100_000}); !errors.Is(err, jinja.ErrLimit) {
			templates = append(templates, src)
		}
	}
	address := regexp.MustCompile(`(?i)at 0x`)
	rendered, refused := 0, 0
	for _, want := range decodeAnswers(t, askJinja2(t, templates)) {
		switch got, err := run(t, want.Template, scope, jinja.Limits{}); {
		case err != nil && (want.Error != "" || address.MatchString(want.Output)):
		case err != nil:
			refused++
			t.Logf("refused %s: %v", want.Template, err)
		case got != want.Output || want.Error != "":
			t.Errorf("%s\n got %q\nwant %q, %s", want.Template, got, want.Output, want.Error)
		default:
			rendered++
		}
	}
	t.Logf("of %d templates, %d rendered alike and %d were refused; the rest fail in both", *count, rendered, refused)
	if rendered < *count/3 || refused > *count/50 {
		t.Error("too few templates rendered")
	}
}
