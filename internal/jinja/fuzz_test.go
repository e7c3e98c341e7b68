package jinja_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/jinja"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzRender(f *testing.F) {
	for _, a := range decodeAnswers(f, readFile(f, answersFile)) {
		f.Add(a.Template)
	}
	for _, src := range runaways {
		f.Add(src)
	}
	scope := sampleScope(f)
	before := value.JSON(scope.Object)
	limits := jinja.Limits{Steps: 20_000, Depth: 50, OutputBytes: 16 << 10}
	f.Fuzz(func(t *testing.T, src string) {
		fuzzing.Bounded(t, len(src))
		output, err := run(t, src, scope, limits) // This fails the test on a panic inside the engine.
		if len(output) > limits.OutputBytes || utf8.ValidString(src) && !utf8.ValidString(output) {
			t.Errorf("%q gives %q", src, output)
		}
		if syntax, ok := errors.AsType[*jinja.SyntaxError](err); ok && !fuzzing.Inside(src, syntax.Line, syntax.Column) {
			t.Errorf("%q has a fault outside it: %v", src, err)
		}
		if again, errAgain := run(t, src, scope, limits); again != output || fmt.Sprint(errAgain) != fmt.Sprint(err) {
			t.Errorf("%q gives %q, %v and then %q, %v", src, output, err, again, errAgain)
		}
		if !bytes.Equal(before, value.JSON(scope.Object)) {
			t.Fatalf("%q changed its variables", src)
		}
	})
}
