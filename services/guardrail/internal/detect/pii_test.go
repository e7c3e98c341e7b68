package detect

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestPII(t *testing.T) {
	d := must(PII(nil))
	check(t, d, EmailAddress, "Write to «ana@example.org».", "'«o'neil+x@mail.example.co.uk»'", "«josé@bücher.example»", "连络«a@example.org»谢谢",
		`«"a b"@example.org»`, "so...«first.co@example.org»", "logo@2x.png, @ana, react@18.2.0, root@localhost")
	check(t, d, CreditCard, "card «4111 1111 1111 1111», order 4111 1111 1111 1112.", "«3782-822463-10005»", "«4111111111111111» 12/28",
		"«4111 1111 1111 1111» «5555 5555 5555 4444»", "«4111 1111\n1111 1111»", "«4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1»", "7,«4111111111111111»,9",
		"«4111  1111  1111  1111»", "0.4111111111111111, a4111111111111111, 0000 0000 0000 0000", "card «9999999999999995»", "9999999999999995")
	check(t, d, IBANCode, "«GB82 WEST 1234 5698 7654 32» is mine", "«de89370400440532013000».", "«NO93 8601 1117 947»", "DE89370400440532013001")
	check(t, d, USSSN, "«536-22-1234»", "SSN: «536221234»", "social security number «536 22 1234»", "536221234, 000-22-1234, 536-00-1234, 1-536-22-1234")
	check(t, d, IPAddress, "«192.0.2.1»:80, «192.0.2.1»-«192.0.2.9».", "[«2001:db8::1»]:443", "source:«2001:db8::1».", "«::ffff:192.0.2.1»", "«::1»",
		"256.1.1.1, 1.2.3.4.5, version 1.2.3.4, lib>=1.2.3.4, 12:30:45, std::vector, a[1::2], 00:1a:2b:3c:4d:5e")
	check(t, d, URL, "(«https://example.org/a_(b)?c=d»).", "[a](«http://example.org»)", "«www.example.it», «example.com/a» or «example.co.uk».",
		"«example.de»", "see...«example.com»", "main.py, README.md, user.id, e.g. this, the end.It goes on, log.info(x), http://")
	check(t, d, PhoneNumber, "«+44 (0)20 7946 0958»", "«(202) 555-0100 ext. 12»", "«202-555-0100» «202.555.0101»", "«1-800-555-0100»", "«020 7946 0958»",
		"«01.99.00.12.34»", "Call «555 0100» or «555 0101».", "«5550100» (fax)", "DC 20500 «202-555-0100» 10 times", "(«202-555-0100»)", "電話は«03-1234-5678»です",
		"call on 2024-05-17 10:30", "call on 17.05.2024", "call about order 12345678", "1 234 567 people", "MA 02134-1234", "call it 3.1415926", "called in 1999-2004",
		"1700000000", "ISBN 0-306-40615-2", "call for $1200000")
}

func TestEntitiesSelect(t *testing.T) {
	check(t, must(PII([]string{EmailAddress})), EmailAddress, "https://example.org/?to=«a@example.org» 192.0.2.1")
	check(t, must(PII([]string{PhoneNumber})), PhoneNumber, "call 192.168.100.200 or «555 0100»")
}

func TestOneCheckDigitFits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	d := must(PII([]string{CreditCard, IBANCode}))
	for range 100 {
		card, account := "4"+draw(random, digitChars, 14), draw(random, digitChars, 18)
		var cards, accounts int
		for n := range 10 {
			cards += len(d.Find(fmt.Sprint(card, n)))
		}
		for n := 2; n <= 98; n++ {
			accounts += len(d.Find(fmt.Sprintf("DE%02d%s", n, account)))
		}
		if cards != 1 || accounts != 1 {
			t.Fatalf("%d check digits fit %s and %d fit %s, want 1 each", cards, card, accounts, account)
		}
	}
}
