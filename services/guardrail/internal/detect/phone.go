package detect

import "strings"

// E.164 allows 15 digits; the shortest local numbers in common use have 7.
const minPhone, maxPhone = 7, 15

var (
	phoneGap = classOf(" -./()")
	currency = classOf("$\xa3\xa5\xac") // the last bytes of $, £, ¥ and €
	labelGap = classOf(" -(")
)

// dialled is a run of digit groups that may be a phone number.
type dialled struct {
	start, first, end int // first is the first digit, after a plus sign or a bracket
	digits, groups    int
	dots              int
	plus, bracket     bool
}

func phones(s string) (found []Finding) {
	for i := digit.next(s, 0); i < len(s); i = digit.next(s, i) {
		d := readDialled(s, i)
		i = d.end
		if d.digits < minPhone || d.digits > maxPhone {
			continue
		}
		end := extension(s, d.end)
		if !startsNumber(s, d.start) || !endsNumber(s, end) || d.quantity(s) {
			continue
		}
		listed := len(found) > 0 && continuesList(s[found[len(found)-1].End:max(d.start, found[len(found)-1].End)])
		if d.plausible(s, end, listed) {
			found = append(found, Finding{PhoneNumber, d.start, end})
			i = end
		}
	}
	return found
}

func readDialled(s string, first int) dialled {
	d := dialled{start: first, first: first}
	if at(s, d.start-1) == '+' {
		d.start, d.plus = d.start-1, true
	}
	if at(s, d.start-1) == '(' && at(s, digit.skip(s, first)) == ')' {
		d.start, d.bracket = d.start-1, true
	}
	if !d.plus && at(s, d.start-1) == '+' {
		d.start, d.plus = d.start-1, true
	}
	joined := 0
	for i := first; ; {
		d.end = digit.skip(s, i)
		d.digits, d.groups = d.digits+d.end-i, d.groups+1
		next := phoneGap.skip(s, d.end)
		if next-d.end > 3 || !digit.has(at(s, next)) {
			return d
		}
		switch gap := s[d.end:next]; {
		case gap == ".":
			d.dots++
			joined++
		case gap == "-" || gap == "/":
			joined++
		case joined >= 2, gap[0] == '.', d.stopsBefore(s, next, gap):
			return d
		case gap[0] == ')':
			if !d.bracket && (at(s, i-1) != '(' || i == first) {
				return d
			}
			d.bracket = true
		}
		i = next
	}
}

// stopsBefore reports whether the digits at next, after a gap, begin something else: another number, a date or a time.
func (d dialled) stopsBefore(s string, next int, gap string) bool {
	end := digit.skip(s, next)
	if d.digits >= minPhone && (gap != " " && gap != " - " && gap != "  " || !endsNumber(s, end) && extension(s, end) == end && letter.has(at(s, end)) ||
		at(s, end) == ':' || at(s, end) == '/' || d.plus && d.digits+end-next > maxPhone) {
		return true
	}
	if d.digits >= 10 && (fits(s, d.first, "999 999 9999") && !d.plus || d.groups == 1 || fits(s, next-9, "999-9999")) {
		return true
	}
	return d.digits > 3 && (fits(s, next, "999-999-9999") || fits(s, next, "999.999.9999"))
}

// extension returns the end of an extension such as x12 or "ext. 12" at i, or i.
func extension(s string, i int) int {
	word := i
	if at(s, word) == ' ' {
		word++
	}
	end := letter.skip(s, word)
	if name := s[word:end]; !strings.EqualFold(name, "x") && !strings.EqualFold(name, "ext") && !strings.EqualFold(name, "extension") {
		return i
	}
	for _, optional := range []byte(". ") {
		if at(s, end) == optional {
			end++
		}
	}
	if last := digit.skip(s, end); last > end && last-end <= 6 {
		return last
	}
	return i
}

// quantity reports whether the digits read better as a date, a time, a range of years, a price or a fraction.
func (d dialled) quantity(s string) bool {
	if d.dots == 1 && d.groups == 2 && !fits(s, d.first, "999.9999") && (!d.plus || d.end-digit.skip(s, d.first) < 9) ||
		currency.has(at(s, d.start-1)) || at(s, d.end) == '%' || at(s, d.end) == ':' && digit.has(at(s, d.end+1)) ||
		decimal.has(at(s, d.end)) && fits(s, d.end+1, "99") {
		return true
	}
	year := func(i int) bool { return strings.HasPrefix(s[i:], "19") || strings.HasPrefix(s[i:], "20") }
	if d.plus {
		return false
	}
	for _, shape := range [...]string{"9999-99-99", "9999/99/99", "9999.99.99", "9999-9999", "9999)"} {
		if fits(s, d.first, shape) && year(d.first) && (len(shape) != 9 || year(d.first+5)) {
			return true
		}
	}
	for _, shape := range [...]string{"99-99-9999", "99/99/9999", "99.99.9999", "9/99/9999", "99/9/9999", "9.99.9999", "99.9.9999"} {
		if fits(s, d.first, shape) && year(d.first+len(shape)-4) {
			return true
		}
	}
	return false
}

// plausible decides by the way the number is written and, where that is not enough, by the words around it.
func (d dialled) plausible(s string, end int, listed bool) bool {
	if d.plus {
		return d.digits > minPhone && s[d.first] != '0'
	}
	cue := cueBefore(s, d.start)
	switch {
	case cue == phoneCue, listed, labelled(s, end), d.bracket && d.digits > minPhone, d.northAmerican(s):
		return true
	case cue != noCue, joiner.has(at(s, d.start-1)):
		return false
	case end > d.end && d.groups > 1:
		return true
	}
	// A national number with its trunk prefix, in groups. Postal codes such as 02134-1234 start with a zero too.
	return s[d.first] == '0' && d.groups > 1 && d.groups <= 6 && d.digits >= 10 && (d.digits <= 12 || s[d.first+1] == '0' && s[d.first+2] != '0')
}

func (d dialled) northAmerican(s string) bool {
	area := d.end - len("999-999-9999")
	if area < d.first || d.digits != 10 && (d.digits != 11 || s[d.first] != '1') {
		return false
	}
	return fits(s, area, "999-999-9999") || fits(s, area, "999.999.9999") ||
		fits(s, area, "999 999 9999") && s[area] >= '2' || fits(s, area, "999 999-9999")
}

// labelled reports whether a label follows the number, as in a signature: "555 0100 (fax)".
func labelled(s string, end int) bool {
	start := labelGap.skip(s, end)
	stop := letter.skip(s, start)
	switch strings.ToLower(s[start:stop]) {
	case "phone", "tel", "fax", "mobile", "cell", "office", "home", "work", "direct":
		return at(s, stop) != ':' && (at(s, stop) != ' ' || !letter.has(at(s, stop+1)))
	}
	return false
}

func continuesList(gap string) bool {
	return gap == ", " || gap == " or " || gap == ", or " || gap == " / " || gap == "; "
}
