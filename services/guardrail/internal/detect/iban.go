package detect

// ibanCountries lists the countries of the ISO 13616 registry by the length of their numbers.
var ibanCountries = map[int]string{
	15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK",
	21: "CH HR LI LV", 22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL",
	24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM",
	28: "AL AZ BY CY DO GT HN HU LB NI PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
}

func ibanLength(first, second byte) int {
	return int(ibanLengths[first|0x20-'a'][second|0x20-'a'])
}

var ibanLengths = func() (lengths [26][26]byte) {
	for length, countries := range ibanCountries {
		for i := 0; i < len(countries); i += 3 {
			lengths[countries[i]-'A'][countries[i+1]-'A'] = byte(length)
		}
	}
	return lengths
}()

func ibans(s string) (found []Finding) {
	for i := digit.next(s, 0); i < len(s); i = digit.next(s, digit.skip(s, i)) {
		start := i - 2
		if at(s, i-1) == ' ' {
			start--
		}
		if letter.has(at(s, start)) && letter.has(at(s, start+1)) && !alnum.has(at(s, start-1)) && digit.has(at(s, i+1)) {
			if end := ibanAt(s, start); end > start {
				found = append(found, Finding{IBANCode, start, end})
				i = end
			}
		}
	}
	return found
}

// ibanAt returns the end of the IBAN at start, or start if its length or its checksum is wrong.
func ibanAt(s string, start int) int {
	length := ibanLength(s[start], s[start+1])
	chars := make([]byte, 0, 34)
	end := start
	for len(chars) < length {
		next := cardGap.skip(s, end)
		if next-end > 3 || !alnum.has(at(s, next)) {
			return start
		}
		chars, end = append(chars, s[next]), next+1
	}
	if length == 0 || alnum.has(at(s, end)) {
		return start
	}
	rest := 0
	for i := range length {
		if c := chars[(i+4)%length]; digit.has(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	if rest != 1 {
		return start
	}
	return end
}
