package query

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/width"
)

// exactDigits is how many digits a float64 always keeps. Programs print up to floatDigits of one.
const (
	exactDigits = 15
	floatDigits = 17
)

var (
	spaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "−", "-")
	// Neither pattern takes a leading zero or plus, so codes and phone numbers stay text.
	numberPatterns = sync.OnceValue(func() (patterns [2]*regexp.Regexp) {
		for i, marks := range [2][2]string{{`\.`, `,`}, {`,`, `\.`}} {
			whole := `0|[1-9]\d*|[1-9]\d{0,2}(?:(?:` + marks[1] + `\d{3})+|(?: \d{3})+|(?:'\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3}`
			patterns[i] = regexp.MustCompile(`^(-?)(` + whole + `|)(?:` + marks[0] + `(\d+))?([eE][+-]\d{1,3})?$`)
		}
		return patterns
	})
	groupMarks = strings.NewReplacer(",", "", ".", "", " ", "", "'", "")
)

// numberReaders read numbers with a decimal point and with a decimal comma.
func numberReaders() [2]reader {
	patterns := numberPatterns()
	return [2]reader{func(text string) any { return readNumber(patterns[0], text) }, func(text string) any { return readNumber(patterns[1], text) }}
}

func readNumber(pattern *regexp.Regexp, text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && text[0] > '0' {
		return n
	}
	text, _ = splitUnit(text)
	parts := pattern.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return nil
	}
	sign, whole, fraction, exponent := parts[1], groupMarks.Replace(parts[2]), parts[3], parts[4]
	if fraction+exponent == "" {
		if n, err := strconv.ParseInt(sign+whole, 10, 64); err == nil {
			return n
		}
		return nil
	}
	f, err := strconv.ParseFloat(sign+whole+"."+fraction+exponent, 64)
	if err != nil || len(whole) > exactDigits || len(strings.Trim(whole+fraction, "0")) > floatDigits {
		return nil
	}
	return f
}

// splitUnit takes a currency or percent sign off a number, and writes an accountant's (12) or 12- as -12.
func splitUnit(text string) (bare, unit string) {
	text = spaces.Replace(width.Fold.String(text))
	if at := strings.IndexAny(text, "$€£¥₹%"); at >= 0 {
		unit = string([]rune(text[at:])[0])
		before, after := strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+len(unit):])
		if strings.Trim(before, "(-") == "" || strings.Trim(after, ")") == "" {
			text = before + after
		}
	}
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = "-" + text[1:len(text)-1]
	} else if bare, ok := strings.CutSuffix(text, "-"); ok {
		text = "-" + bare
	}
	return text, unit
}

var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
		"2-Jan-2006", "2-Jan-06", "Monday, January 2, 2006", "Monday, 2 January 2006", "2006年1月2日",
	}
	orderedDates = [2][]string{
		{"2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "02-01-06", "02.01.06"},
		{"1/2/2006", "1-2-2006", "1.2.2006", "1/2/06", "01-02-06"},
	}
	clocks = []string{"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"}
)

// dateReaders read dates with the day first and with the month first, and write them as SQLite's functions take them.
func dateReaders() (readers [2]reader) {
	for i := range readers {
		var layouts []string
		for _, date := range slices.Concat(plainDates, orderedDates[i]) {
			for _, clock := range clocks {
				layouts = append(layouts, date+clock)
			}
		}
		readers[i] = func(text string) any {
			text = strings.ToUpper(spaces.Replace(width.Fold.String(text)))
			for at, layout := range layouts {
				when, err := time.Parse(layout, text)
				if err != nil {
					continue
				}
				if layouts[0], layouts[at] = layout, layouts[0]; strings.Contains(layout, ":") { // The next cell is likely alike.
					return when.Format("2006-01-02 15:04:05.999999999")
				}
				return when.Format(time.DateOnly)
			}
			return nil
		}
	}
	return readers
}
