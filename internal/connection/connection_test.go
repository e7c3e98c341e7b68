package connection_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
)

func shop(t *testing.T, secret string, headers map[string]string) *connection.Connection {
	t.Helper()
	c, err := connection.New("shop", &flowv1.Connection{Type: "http", BaseUrl: "https://api.Shop.test/v1", Headers: headers}, secret)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBaseURL(t *testing.T) {
	if base, err := connection.BaseURL(&flowv1.Connection{Type: "openai"}); err != nil || base.String() != "https://api.openai.com/v1" {
		t.Errorf("the default is %v, %v", base, err)
	}
	for address, want := range map[string]string{
		"":                               "needs a base_url",
		"shop.test/hunter2":              "starts with http",
		"file:///hunter2":                "starts with http",
		"https://me:hunter2@shop.test":   "use secret_env",
		"https://me:hunter2@shop.test:x": "starts with http",
		"https:///hunter2":               "no host",
		"http://shop.test:0":             "from 1 to 65535",
		"http://shop.test:65536":         "from 1 to 65535",
	} {
		_, err := connection.New("c", &flowv1.Connection{Type: "http", BaseUrl: address}, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestAConnectionOwnsOnlyItsOrigin(t *testing.T) {
	c := shop(t, "s", nil)
	for address, want := range map[string]bool{
		"https://api.shop.test":            true,
		"HTTPS://API.SHOP.TEST:0443/other": true,
		"http://api.shop.test":             false,
		"http://api.shop.test:443":         false,
		"https://api.shop.test:8443":       false,
		"https://shop.test":                false,
		"https://api.shop.test.other.test": false,
		"https://api.shop.test@other.test": false,
		"https://apİ.shop.test":            false,
		"/v1":                              false,
	} {
		if target, err := url.Parse(address); err != nil || c.Owns(target) != want {
			t.Errorf("%s: want %v (%v)", address, want, err)
		}
	}
	if got := connection.Origin(&url.URL{Scheme: "http", Host: "[0:0::1]"}); got != "http://[::1]:80" {
		t.Errorf("the origin is %s", got)
	}
}

func TestAuthorize(t *testing.T) {
	for _, c := range []struct {
		secret  string
		headers map[string]string
		want    http.Header
	}{
		{"s", map[string]string{"x-team": "a"}, http.Header{"Authorization": {"Bearer s"}, "X-Team": {"a"}}},
		{"s", map[string]string{"x-key": "key={secret}"}, http.Header{"X-Key": {"key=s"}, "X-Team": {"the flow's"}}},
		{"", map[string]string{"x-key": "{secret}"}, http.Header{"X-Team": {"the flow's"}}},
	} {
		opened := shop(t, c.secret, c.headers)
		for range 2 {
			got := http.Header{"X-Team": {"the flow's"}}
			opened.Authorize(got)
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("%v: got %v", c.headers, got)
			}
			for _, values := range got {
				values[0] = "changed by one request"
			}
		}
	}
}

func TestPrintingShowsNoSecret(t *testing.T) {
	c := shop(t, "hunter2", nil)
	encoded, _ := json.Marshal(c)
	if text := fmt.Sprintf("%v %+v %#v %s", c, c, c, encoded); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestRedact(t *testing.T) {
	const secret = `k/é "😀"+%41`
	c := shop(t, secret, nil)
	for _, spelling := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), strings.ToLower(url.QueryEscape(secret)),
		`k/é \"😀\"+%41`, `\u006b\/\u00E9 \"\ud83d\ude00\"\u002b%41`,
	} {
		if got := c.Redact("bad key " + spelling + ", " + spelling); got != "bad key [redacted], [redacted]" {
			t.Errorf("%s: %s", spelling, got)
		}
	}
	for _, text := range []string{"", "k/é", `k\`, `k\u00`, `k\/\ud83d`, "k%", "k%2F%C", "100%zz a+b"} {
		if got := c.Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := shop(t, "", nil).Redact("text"); got != "text" {
		t.Errorf("without a secret: %q", got)
	}
}
