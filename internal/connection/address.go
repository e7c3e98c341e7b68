package connection

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// BaseURL returns a connection document's address, or its type's default. The error is fit
// for a validation message; it never quotes the address, which may hold a password.
func BaseURL(document *flowv1.Connection) (*url.URL, error) {
	address := cmp.Or(document.GetBaseUrl(), defaultAddress(document))
	if isAWS(document.GetType()) && (document.GetRegion() != "" || document.GetBaseUrl() == "") {
		if err := CheckRegion(document.GetRegion()); err != nil {
			return nil, err
		}
	}
	if address == "" {
		return nil, fmt.Errorf("a connection of type %q needs a base_url", document.GetType())
	}
	base, err := parseAddress(document.GetType(), address)
	if err != nil {
		return nil, err
	}
	if base.Hostname() == "" {
		return nil, errors.New("base_url has no host")
	}
	if port, err := strconv.ParseUint(cmp.Or(base.Port(), defaultPort(base.Scheme)), 10, 16); err != nil || port == 0 {
		return nil, errors.New("the port of base_url must be from 1 to 65535")
	}
	return base, nil
}

func parseAddress(kind, address string) (*url.URL, error) {
	if databaseSchemes[kind] != nil {
		return databaseURL(kind, address)
	}
	if kind == NATS {
		return natsURL(address)
	}
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("base_url must be a URL that starts with http:// or https://")
	case base.User != nil:
		return nil, errors.New("base_url must not hold a user name or password; use secret_env")
	default:
		return base, nil
	}
}

// Origin returns scheme://host:port in one spelling: lower case, and always with the port.
func Origin(address *url.URL) string {
	scheme, host := strings.ToLower(address.Scheme), strings.Map(lowerASCII, address.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	port := cmp.Or(address.Port(), defaultPort(scheme))
	if number, err := strconv.Atoi(port); err == nil {
		port = strconv.Itoa(number)
	}
	return scheme + "://" + net.JoinHostPort(host, port)
}

// lowerASCII leaves other scripts alone: strings.ToLower turns İ into i, which makes two hosts one.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	case "postgres":
		return "5432"
	case "nats", "tls":
		return "4222"
	case "mysql":
		return "3306"
	case "redis", "rediss":
		return "6379"
	default:
		return ""
	}
}
