package detect

import (
	"fmt"
	"slices"
	"strings"
)

// The kinds of personal data that PII finds, under Presidio's names.
const (
	EmailAddress = "EMAIL_ADDRESS"
	PhoneNumber  = "PHONE_NUMBER"
	CreditCard   = "CREDIT_CARD"
	IBANCode     = "IBAN_CODE"
	USSSN        = "US_SSN"
	IPAddress    = "IP_ADDRESS"
	URL          = "URL"
)

// Entities lists what PII can find.
func Entities() []string {
	return []string{EmailAddress, PhoneNumber, CreditCard, IBANCode, USSSN, IPAddress, URL}
}

// PII finds the given entities, or all of Entities if none is given. It refuses any other name.
func PII(entities []string) (Detector, error) {
	if len(entities) == 0 {
		entities = Entities()
	}
	wanted := map[string]bool{}
	for _, name := range entities {
		if !slices.Contains(Entities(), name) {
			return nil, fmt.Errorf("no pattern finds the entity %q; choose from %s", name, strings.Join(Entities(), ", "))
		}
		wanted[name] = true
	}
	return scanner{scan: func(s string) []Finding {
		// Every kind is searched for, so that an unwanted card or address is not taken for a phone number.
		return slices.DeleteFunc(personalData(s), func(f Finding) bool { return !wanted[f.Type] })
	}}, nil
}

// personalData returns every kind's findings. Where two readings of a number compete, the stricter format wins.
func personalData(s string) []Finding {
	mail, accounts, hosts := emails(s), ibans(s), ipAddresses(s)
	numbers := slices.Concat(accounts, hosts, without(cards(s), accounts), ssns(s))
	calls := without(phones(s), merge(slices.Clone(numbers)))
	return slices.Concat(mail, urls(s), without(domains(s), mail), numbers, calls)
}

// without drops the findings that overlap one of taken. Both lists are in order.
func without(found, taken []Finding) []Finding {
	kept := found[:0]
	for _, f := range found {
		for len(taken) > 0 && taken[0].End <= f.Start {
			taken = taken[1:]
		}
		if len(taken) == 0 || taken[0].Start >= f.End {
			kept = append(kept, f)
		}
	}
	return kept
}
