package detect

import "strings"

// cue is what the words near a number say it is.
type cue int

const (
	noCue cue = iota
	phoneCue
	cardCue
	ssnCue
	versionCue
	otherCue
)

const (
	cueWords = 6  // how many words before a number are read
	cueBytes = 64 // and how many bytes at most
)

var cueWord = func() *class {
	c := classOf(upperChars + lowerChars)
	for b := 0x80; b < len(c); b++ {
		c[b] = true
	}
	return c
}()

// cueBefore returns the cue of the nearest word before i that has one.
func cueBefore(s string, i int) cue {
	s = s[max(0, i-cueBytes):i]
	end := len(s)
	for range cueWords {
		for end > 0 && !cueWord.has(s[end-1]) {
			end--
		}
		start := cueWord.skipBack(s, end)
		if c := cueOf(s[start:end]); c != noCue || start == 0 {
			return c
		}
		end = start
	}
	return noCue
}

func cueOf(word string) cue {
	switch strings.ToLower(word) {
	case "phone", "phones", "telephone", "tel", "ph", "mobile", "mob", "cell", "cellphone", "fax", "landline", "hotline", "helpline",
		"call", "calling", "called", "dial", "dialed", "dialled", "ring", "answering", "voicemail", "contact", "reach", "pager",
		"sms", "text", "texts", "texted", "message", "messages", "whatsapp", "desk",
		"telefon", "telefono", "teléfono", "telefone", "téléphone", "tél", "telefoon", "tlf", "mobil", "móvil", "celular",
		"cellulare", "handy", "rufnummer", "telefonnummer", "телефон", "тел":
		return phoneCue
	case "card", "cards", "cc", "credit", "debit", "visa", "mastercard", "maestro", "amex", "kreditkarte", "carte", "tarjeta", "cartão":
		return cardCue
	case "ssn", "ssns", "ss", "social":
		return ssnCue
	case "version", "ver", "v", "release", "build", "section", "chapter", "clause", "oid":
		return versionCue
	case "order", "invoice", "account", "acct", "id", "ref", "reference", "ticket", "case", "tracking", "serial", "sku", "isbn", "issn",
		"license", "licence", "passport", "policy", "routing", "zip", "postcode", "code", "total", "amount", "price", "balance",
		"timestamp", "address", "box", "suite", "apt", "transaction", "error", "size":
		return otherCue
	}
	if strings.Contains(word, "電話") || strings.Contains(word, "电话") || strings.Contains(word, "手机") || strings.Contains(word, "전화") {
		return phoneCue
	}
	return noCue
}

var (
	joiner  = classOf("-./_")
	decimal = classOf(".,")
)

// startsNumber reports whether the digit at i is not the tail of a word, an identifier or a fraction.
func startsNumber(s string, i int) bool {
	return !alnum.has(at(s, i-1)) && (at(s, i-1) != '.' && at(s, i-1) != '-' || !digit.has(at(s, i-2)))
}

// endsNumber is startsNumber for the end of a number.
func endsNumber(s string, i int) bool {
	return !alnum.has(at(s, i)) && (at(s, i) != '.' && at(s, i) != '-' || !digit.has(at(s, i+1)))
}

// fits reports whether s has the shape at i. In a shape, 9 is any digit.
func fits(s string, i int, shape string) bool {
	for n := range len(shape) {
		if c := at(s, i+n); shape[n] == '9' && !digit.has(c) || shape[n] != '9' && c != shape[n] {
			return false
		}
	}
	return !digit.has(at(s, i+len(shape)))
}
