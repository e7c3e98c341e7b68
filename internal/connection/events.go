package connection

import (
	"errors"
	"net/url"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

// The types of connection that triggers and callbacks use.
const (
	// Webhook holds a secret that signs requests and is never sent. Only callbacks need its base_url.
	Webhook = "webhook"
	NATS    = "nats"
)

func natsURL(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "nats" && base.Scheme != "tls" {
		return nil, errors.New("base_url must be a URL that starts with nats:// or tls://")
	}
	if _, hasPassword := base.User.Password(); hasPassword {
		return nil, errors.New("base_url must not hold a password; use secret_env")
	}
	if strings.Contains(base.Host, ",") || strings.Trim(base.Path, "/") != "" || base.RawQuery != "" {
		return nil, errors.New("base_url must name one server and nothing more, as in nats://HOST:4222")
	}
	return base, nil
}

// CallbackPath reads what a callback adds to a base_url, and refuses whatever could lead out of it.
func CallbackPath(text string) (*url.URL, error) {
	path, err := url.Parse(text)
	if err != nil || path.Scheme != "" || path.Host != "" || path.User != nil || path.Fragment != "" ||
		strings.Contains(path.Path, "..") || strings.Contains(path.Path, `\`) || strings.Contains(path.RawQuery, " ") {
		return nil, fault.Invalid("INVALID_CALLBACK", "the callback's path must be a path under its connection's base_url, such as /orders/17?from=headrace")
	}
	return path, nil
}
