package flowtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/compare"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	ignoreCase   = "ignore_case"
	longestShown = 2000
)

func operators() []string {
	return []string{
		"equals", "not_equals", "contains", "not_contains", "starts_with", "ends_with", "regex",
		"greater_than", "less_than", "is_empty", "is_not_empty", "is_true",
	}
}

// matcher returns the ways in which a value, called what, is not as expected.
type matcher func(what string, got value.Value) []Problem

// matcher reads a scalar as equals, a mapping of operators as those comparisons, any other
// mapping as fields that an object must have, and a list as all the items that there must be.
func (r *reader) matcher(n *tree.Node) matcher {
	switch {
	case n == nil:
		return nil
	case n.Kind == tree.List:
		return r.members(n)
	case n.Kind != tree.Map || len(n.Keys) == 0:
		return r.comparison("equals", n, false)
	case !slices.ContainsFunc(n.Keys, func(key *tree.Node) bool { return slices.Contains(operators(), key.Text) }):
		return r.members(n)
	}
	r.mapping(n, "a comparison", append(operators(), ignoreCase)...)
	var all []matcher
	for i, key := range n.Keys {
		operands := n.Items[i : i+1]
		if strings.HasSuffix(key.Text, "contains") && len(list(n.Items[i])) > 0 {
			operands = list(n.Items[i])
		}
		for _, operand := range operands {
			if key.Text != ignoreCase {
				all = append(all, r.comparison(key.Text, operand, compare.IsTrue(valueOf(n.Child(ignoreCase)))))
			}
		}
	}
	return func(what string, got value.Value) (problems []Problem) {
		for _, m := range all {
			problems = append(problems, m(what, got)...)
		}
		return problems
	}
}

func (r *reader) comparison(operator string, operand *tree.Node, anyCase bool) matcher {
	want, outcome := operand.Value(), true
	rule := operator + " " + shown(want)
	if !compare.NeedsValue(operator) {
		if operand.Kind != tree.Bool {
			r.fail(operand, "%s takes true or false, not %s", operator, operand.Describe())
		}
		outcome = want == true
	}
	test, err := compare.New(operator, value.Text(want), anyCase)
	if err != nil {
		r.fail(operand, "%v", err)
	}
	return func(what string, got value.Value) []Problem {
		switch passed, err := test(got); {
		case err != nil:
			return []Problem{ProblemAt(operand.Place, "%s: %v", what, err)}
		case passed == outcome:
			return nil
		case operator == "equals" && strings.Contains(value.Text(want)+value.Text(got), "\n"):
			return []Problem{ProblemAt(operand.Place, "%s differs:\n%s", what, Diff(value.Text(want), value.Text(got)))}
		}
		return []Problem{ProblemAt(operand.Place, "%s is not as expected\nwant: %s\n got: %s", what, rule, shown(got))}
	}
}

func (r *reader) members(n *tree.Node) matcher {
	matchers := make([]matcher, len(n.Items))
	for i, item := range n.Items {
		matchers[i] = r.matcher(item)
	}
	return func(what string, got value.Value) (problems []Problem) {
		if items, isList := got.([]value.Value); n.Kind == tree.List && (!isList || len(items) != len(n.Items)) {
			return []Problem{ProblemAt(n.Place, "%s is not a list of %d\n got: %s", what, len(n.Items), shown(got))}
		}
		for i, m := range matchers {
			name := strconv.Itoa(i)
			if n.Kind == tree.Map {
				name = n.Keys[i].Text
			}
			member, ok := value.Lookup(got, []string{name})
			if !ok {
				member, ok = value.Lookup(got, strings.Split(name, "."))
			}
			if ok {
				problems = append(problems, m(what+"."+name, member)...)
				continue
			}
			object, _ := got.(*value.Object)
			problems = append(problems, ProblemAt(n.Keys[i].Place, "%s has no %q%s\n got: %s", what, name, suggest.Hint(name, append(object.Keys(), operators()...)), shown(got)))
		}
		return problems
	}
}

func shown(v value.Value) string { return fault.Clip(string(value.JSON(v)), longestShown) }

// Diff shows, line by line, how what a run gave differs from what the test has.
func Diff(want, got string) string {
	return fault.Clip(strings.TrimRight(udiff.Unified("test", "run", want+"\n", got+"\n"), "\n"), 4*longestShown)
}

// SameRequest reports whether a request is the recorded one, in which a mark of redaction stands for any secret.
func SameRequest(recorded, got string) bool {
	if recorded, got = strings.TrimSpace(recorded), strings.TrimSpace(got); recorded == got || !strings.Contains(recorded, Redacted) {
		return recorded == got
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(recorded), regexp.QuoteMeta(Redacted), `(?:\S+|-----BEGIN(?s:.+?)-----END.+)`)
	same, err := regexp.MatchString(fmt.Sprintf(`\A%s\z`, pattern), got)
	return same && err == nil
}
