package expr

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// ReasonBadURL is the reason of a URL that cannot be built or used.
const ReasonBadURL = "BAD_URL"

var (
	// openAuthority matches the start of a URL that has not got past its host and port.
	openAuthority = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*$`)
	hostPart      = regexp.MustCompile(`^[\pL\pN._-]+(:[0-9]+)?$`)
)

type address struct{ *text }

// URL compiles a text field whose values are percent-encoded for their places.
func URL(source string, binder Binder) (Expr, []Problem) {
	t, problems := parseText(strings.TrimSpace(source), binder)
	if len(t.refs) == 0 {
		return Constant{t.literals[0]}, problems
	}
	return address{t}, problems
}

func (a address) Eval(env Env) (value.Value, error) {
	built := ""
	for i, ref := range a.refs {
		v, _ := ref.Lookup(env)
		if v == nil {
			return nil, fault.Invalid(ReasonBadURL, "{%s} is null or absent, so the URL cannot be built", ref.Text)
		}
		if a.only() != nil {
			return strings.TrimSpace(value.Text(v)), nil
		}
		built += a.literals[i]
		piece, err := encode(value.Text(v), built, a.literals[i+1], i+1 == len(a.refs))
		if err != "" {
			return nil, fault.Invalid(ReasonBadURL, "{%s} is %s, which %s", ref.Text, fault.Quote(value.Text(v)), err)
		}
		if built += piece; len(built) > env.Limits().ValueBytes {
			return nil, TooLarge(env.Limits())
		}
	}
	return built + a.literals[len(a.refs)], nil
}

// encode returns piece as it must stand between before and after, or says why it cannot.
func encode(piece, before, after string, last bool) (encoded, objection string) {
	if openAuthority.MatchString(before) {
		// After https://shop.example, a value that held a dot would choose another domain.
		extends := !strings.ContainsAny(before[len(before)-1:], "/.-_:") && strings.ContainsAny(piece, ".:")
		if extends || !hostPart.MatchString(piece) {
			return "", "cannot be part of a host name"
		}
		return piece, ""
	}
	encoded = strings.ReplaceAll(url.QueryEscape(piece), "+", "%20")
	if strings.ContainsAny(before, "?#") {
		return encoded, ""
	}
	// Servers resolve "." and "..", however they are encoded, and an empty segment names the collection.
	segment := before[strings.LastIndexByte(before, '/')+1:] + encoded
	if end := strings.IndexAny(after, "/?#"); end >= 0 {
		segment += after[:end]
	} else if last {
		segment += after
	} else {
		return encoded, ""
	}
	if segment == "" || segment == "." || segment == ".." {
		return "", "would change the path of the URL"
	}
	return encoded, ""
}
