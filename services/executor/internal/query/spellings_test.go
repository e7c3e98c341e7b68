package query

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The patterns say in short what the readers take.
func TestNumbersAreReadAsTheirGrammarSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("1|0|12|05|123|000|1234|,|,|.|,12|,345|.345| 678|'901| |-|e+|E-3|e|+|x", "|")
	bare := strings.NewReplacer(",", "", ".", "", " ", "", "'", "")
	for i, marks := range [2][2]string{{`\.`, `,`}, {`,`, `\.`}} {
		whole := `0|[1-9]\d*|[1-9]\d{0,2}(?:(?:` + marks[1] + `\d{3})+|(?: \d{3})+|(?:'\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3}`
		grammar := regexp.MustCompile(`^(-?)(` + whole + `|)(?:` + marks[0] + `(\d+))?([eE][+-]\d{1,3})?$`)
		for range 100_000 {
			var text string
			for range 1 + random.IntN(5) {
				text += pieces[random.IntN(len(pieces))]
			}
			var want any
			plain, _ := splitUnit(text)
			if parts := grammar.FindStringSubmatch(plain); parts != nil && parts[2]+parts[3] != "" {
				digits := bare.Replace(parts[2])
				if n, err := strconv.ParseInt(parts[1]+digits, 10, 64); err == nil && parts[3]+parts[4] == "" {
					want = n
				} else if f, err := strconv.ParseFloat(parts[1]+digits+"."+parts[3]+parts[4], 64); err == nil && len(digits) <= exactDigits && len(strings.Trim(digits+parts[3], "0")) <= floatDigits {
					want = f
				}
			}
			if got := numberReaders()[i](text); got != want {
				t.Fatalf("reader %d makes %v of %q, not %v", i, got, text, want)
			}
		}
	}
}
