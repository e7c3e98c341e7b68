package detect

// ISO/IEC 7812 numbers in use have 12 to 19 digits.
const minCard, maxCard = 12, 19

var cardGap = classOf(" \t\r\n-.")

func cards(s string) (found []Finding) {
	for i := digit.next(s, 0); i < len(s); i = digit.next(s, i) {
		if end := cardAt(s, i); end > i {
			found = append(found, Finding{CreditCard, i, end})
			i = end
		} else {
			i = digit.skip(s, i)
		}
	}
	return found
}

// cardAt returns the end of the longest card number that starts at start, or start.
// Among other numbers a card must be grouped as cards are printed; alone, any grouping on one line will do.
func cardAt(s string, start int) int {
	first := digit.skip(s, start) - start
	opens := !digit.has(at(s, cardGap.skipBack(s, start)-1))
	if !opens && first != 4 && first < minCard || !startsNumber(s, start) && (first < 4 || cueOf(s[letter.skipBack(s, start):start]) != cardCue) {
		return start
	}
	digits := make([]byte, 0, maxCard)
	best, printed, spaced := start, true, true
	for i := start; digit.has(at(s, i)); {
		end := digit.skip(s, i)
		size, before := end-i, len(digits)
		if before+size > maxCard {
			break
		}
		digits = append(digits, s[i:end]...)
		printed = printed && (before == 0 || first == 4 && (before%4 == 0 && size <= 4 || before == 4 && size == 6 || before == 10 && size >= 4))
		next := cardGap.skip(s, end)
		alone := opens && (!digit.has(at(s, next)) || !spaced || next-end > 1)
		if len(digits) >= minCard && endsNumber(s, end) && luhn(digits) && (alone && (spaced || printed) || printed && len(digits) > minCard) &&
			(issued(digits) || (alone || before == 0) && cueBefore(s, start) == cardCue) {
			best = end
		}
		if next-end > 3 {
			break
		}
		for _, c := range []byte(s[end:next]) {
			spaced = spaced && (c == '-' || blank.has(c))
		}
		i = next
	}
	return best
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c-'0') << ((len(digits) - 1 - i) % 2)
		sum += d/10 + d%10
	}
	return sum%10 == 0 && sum > 0
}

// issuers gives the range of a network's first four digits, and of its lengths.
var issuers = [...]struct{ from, to, shortest, longest int }{
	{4000, 4999, 13, 13}, {4000, 4999, 16, 16}, {4000, 4999, 19, 19}, // Visa
	{5100, 5599, 16, 16}, {2221, 2720, 16, 16}, // Mastercard
	{3400, 3499, 15, 15}, {3700, 3799, 15, 15}, // American Express
	{3000, 3059, 14, 19}, {3095, 3095, 14, 19}, {3600, 3699, 14, 19}, {3800, 3999, 14, 19}, // Diners Club
	{3500, 3599, 16, 19}, {1800, 1800, 15, 15}, {2131, 2131, 15, 15}, // JCB
	{2200, 2205, 16, 19},                       // Mir, Borica
	{5000, 5099, 16, 19}, {5600, 6999, 16, 19}, // Discover, UnionPay, Maestro, RuPay, Elo, Verve, Dankort
	{5018, 5018, 12, 15}, {5020, 5020, 12, 15}, {5038, 5038, 12, 15}, {5893, 5893, 12, 15}, // short Maestro
	{6304, 6304, 12, 15}, {6759, 6759, 12, 15}, {6761, 6763, 12, 15},
	{8100, 8299, 16, 16}, {9792, 9792, 16, 16}, // RuPay, UnionPay, Troy
}

func issued(digits []byte) bool {
	prefix := 0
	for _, c := range digits[:4] {
		prefix = prefix*10 + int(c-'0')
	}
	for _, r := range issuers {
		if prefix >= r.from && prefix <= r.to && len(digits) >= r.shortest && len(digits) <= r.longest {
			return true
		}
	}
	return false
}
