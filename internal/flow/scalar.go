package flow

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	day             = 24 * time.Hour
	longestDuration = 36500 * day
)

var (
	durationTerm  = regexp.MustCompile(`^([0-9]*\.?[0-9]+) *([a-z]*) *`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "millisecond": time.Millisecond, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// scalar reads n as one element of f, or returns the end of a sentence that says why it cannot.
func scalar(n *tree.Node, f field, element protoreflect.FieldDescriptor) (v protoreflect.Value, problem string) {
	wrong := func(wanted string) (protoreflect.Value, string) {
		return v, fmt.Sprintf("takes %s, not %s", wanted, n.Describe())
	}
	text := strings.TrimSpace(n.Text)
	switch element.Kind() {
	case protoreflect.BoolKind:
		if truth := choose(text, []string{"true", "yes", "on", "false", "no", "off"}); truth != "" {
			return protoreflect.ValueOfBool(truth == "true" || truth == "yes" || truth == "on"), ""
		}
		return wrong("true or false")
	case protoreflect.Int32Kind:
		if number, err := strconv.ParseFloat(text, 64); err == nil && number == math.Trunc(number) && math.Abs(number) <= math.MaxInt32 {
			return protoreflect.ValueOfInt32(int32(number)), ""
		}
		return wrong("a whole number up to 2147483647")
	case protoreflect.DoubleKind:
		if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			return protoreflect.ValueOfFloat64(number), ""
		}
		return wrong("a number such as 0.7")
	case protoreflect.MessageKind:
		if duration, ok := parseDuration(text); ok {
			return protoreflect.ValueOfMessage(durationpb.New(duration).ProtoReflect()), ""
		}
		return wrong("a duration such as 500ms, 30s, 1h30m or 3d, of at most 100 years")
	}
	switch f.info.GetSyntax() {
	case flowv1.Syntax_SYNTAX_STRUCTURED, flowv1.Syntax_SYNTAX_JSON, flowv1.Syntax_SYNTAX_SCHEMA:
		if n.Kind != tree.Map && (f.info.GetObject() || f.info.GetSyntax() == flowv1.Syntax_SYNTAX_SCHEMA) {
			return wrong("a mapping")
		}
		return protoreflect.ValueOfString(string(value.JSON(n.Value()))), ""
	}
	switch {
	case n.Kind == tree.Null:
		return wrong("text")
	case n.Kind >= tree.List:
		return v, fmt.Sprintf("takes text, not %s; text that starts with { or [ needs quotes", n.Describe())
	case f.choices == nil:
		return protoreflect.ValueOfString(n.Text), ""
	}
	if choice := choose(text, f.choices); choice != "" {
		return protoreflect.ValueOfString(choice), ""
	}
	return v, fmt.Sprintf("cannot be %s%s", n.Describe(), suggest.HintOrList(text, f.choices))
}

// choose returns the choice that text spells, in any letter case and with spaces or hyphens for underscores, or "".
func choose(text string, choices []string) string {
	text = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.TrimSpace(text))
	for _, choice := range choices {
		if strings.EqualFold(text, strings.ReplaceAll(choice, "-", "_")) {
			return choice
		}
	}
	return ""
}

// parseDuration reads numbers with units, or one bare number of seconds.
func parseDuration(text string) (time.Duration, bool) {
	total := 0.0
	for rest := strings.ToLower(text); ; {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, false
		}
		unit, known := durationUnits[term[2]]
		if !known && len(term[2]) > 2 {
			unit, known = durationUnits[strings.TrimSuffix(term[2], "s")]
		} else if term[1] == text {
			unit, known = time.Second, true
		}
		count, _ := strconv.ParseFloat(term[1], 64)
		if total += count * float64(unit); !known || total > float64(longestDuration) {
			return 0, false
		}
		if rest = rest[len(term[0]):]; rest == "" {
			return time.Duration(math.Round(total)), true
		}
	}
}
