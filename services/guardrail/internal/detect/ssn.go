package detect

// ssns finds US Social Security numbers. Only the form with dashes speaks for itself; the others need a cue.
func ssns(s string) (found []Finding) {
	for i := digit.next(s, 0); i < len(s); i = digit.next(s, digit.skip(s, i)) {
		if !digit.has(at(s, i+2)) || !startsNumber(s, i) {
			continue
		}
		for n, shape := range [...]string{"999-99-9999", "999 99 9999", "999.99.9999", "999 - 99 - 9999", "999999999"} {
			end := i + len(shape)
			if !fits(s, i, shape) || !endsNumber(s, end) {
				continue
			}
			gap := (len(shape) - 9) / 2
			area, group, serial := s[i:i+3], s[i+3+gap:i+5+gap], s[end-4:end]
			if area != "000" && area != "666" && area < "900" && group != "00" && serial != "0000" && (n == 0 || cueBefore(s, i) == ssnCue) {
				found = append(found, Finding{USSSN, i, end})
			}
		}
	}
	return found
}
