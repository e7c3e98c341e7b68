package query

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// exactDigits is how many digits a float64 always keeps. Programs print up to floatDigits of one.
const (
	exactDigits = 15
	floatDigits = 17
)

var spaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "−", "-")

// plainSigns writes wide digits, odd spaces and typographic signs in ASCII.
func plainSigns(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return spaces.Replace(width.Fold.String(text))
		}
	}
	return text
}

// numberReaders read numbers with a decimal point and with a decimal comma.
func numberReaders() [2]reader {
	return [2]reader{func(text string) any { return readNumber(text, '.', ',') }, func(text string) any { return readNumber(text, ',', '.') }}
}

// readNumber takes neither a leading zero nor a plus, so codes and phone numbers stay text.
func readNumber(text string, point, group byte) any {
	text, _ = splitUnit(text)
	rest := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(rest)]
	whole, rest, ok := cutWhole(rest, point, group)
	var fraction string
	if len(rest) > 1 && rest[0] == point {
		fraction, rest = cutDigits(rest[1:])
		ok = ok && fraction != ""
	}
	switch {
	case !ok || whole == "" && fraction == "":
	case fraction == "" && rest == "":
		if n, err := strconv.ParseInt(sign+whole, 10, 64); err == nil {
			return n
		}
	case rest != "" && !isExponent(rest) || len(whole) > exactDigits || len(strings.Trim(whole+fraction, "0")) > floatDigits:
	default:
		if f, err := strconv.ParseFloat(sign+whole+"."+fraction+rest, 64); err == nil {
			return f
		}
	}
	return nil
}

// cutWhole returns the digits before the decimal mark. They may stand in threes, or as in India: 12,34,567.
func cutWhole(text string, point, group byte) (whole, rest string, ok bool) {
	first, rest := cutDigits(text)
	if first == "" || first[0] == '0' {
		return first, rest, len(first) <= 1
	}
	for _, mark := range [...]byte{',', group, ' ', '\''} {
		whole, after, threes, twos := first, rest, 0, 0
		for len(after) > 0 && after[0] == mark {
			digits, next := cutDigits(after[1:])
			if len(digits) != 3 && (len(digits) != 2 || threes > 0) {
				break
			}
			if len(digits) == 3 {
				threes++
			} else {
				twos++
			}
			if whole, after = whole+digits, next; twos > 0 && threes > 0 {
				break
			}
		}
		if twos == 0 && threes > 0 && len(first) <= 3 && mark != point || twos > 0 && threes > 0 && len(first) <= 2 && mark == ',' {
			return whole, after, true
		}
	}
	return first, rest, true
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func isExponent(text string) bool {
	if len(text) < 3 || len(text) > 5 || text[0]|0x20 != 'e' || text[1] != '+' && text[1] != '-' {
		return false
	}
	_, rest := cutDigits(text[2:])
	return rest == ""
}

// splitUnit takes a currency or percent sign off a number, and writes an accountant's (12) or 12- as -12.
func splitUnit(text string) (bare, unit string) {
	text = plainSigns(text)
	if at := strings.IndexFunc(text, isUnit); at >= 0 {
		_, size := utf8.DecodeRuneInString(text[at:])
		unit = text[at : at+size]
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

func isUnit(r rune) bool {
	return r == '$' || r == '%' || r == '€' || r == '£' || r == '¥' || r == '₹'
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
		readers[i] = remembering(func(text string) any {
			text = strings.ToUpper(plainSigns(text))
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
		})
	}
	return readers
}

// mostRemembered is more than the days of forty years.
const mostRemembered = 1 << 14

// remembering reads each text once, for as long as a column has few different ones.
func remembering(read reader) reader {
	known := map[string]any{}
	return func(text string) any {
		v, ok := known[text]
		if !ok {
			if v = read(text); len(known) < mostRemembered {
				known[text] = v
			}
		}
		return v
	}
}
