package signature_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/headrace-dev/headrace/services/executor/internal/signature"
)

const standardSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

func key(t *testing.T, scheme, secret string) *signature.Key {
	t.Helper()
	k, err := signature.NewKey(scheme, secret)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestTheOfficialLibraryAcceptsOurSignatures(t *testing.T) {
	official, _ := standardwebhooks.NewWebhook(standardSecret)
	header, body := http.Header{}, []byte(`{"é": 1}`)
	key(t, "standard", standardSecret).Sign(header, "msg_1", time.Now(), body)
	if err := official.Verify(body, header); err != nil {
		t.Error(err)
	}
}

func TestVerify(t *testing.T) {
	now, body := time.Unix(1_800_000_000, 0), "Hello, World!"
	official, _ := standardwebhooks.NewWebhook(standardSecret)
	standard := func(prefix, id string, age time.Duration) map[string]string {
		signed, _ := official.Sign(id, now.Add(-age), []byte(body))
		return map[string]string{prefix + "id": id, prefix + "timestamp": fmt.Sprint(now.Add(-age).Unix()), prefix + "signature": "v1,b2xk v1a,eA== " + signed}
	}
	stripe := func(version string, age time.Duration) map[string]string {
		mac := hmac.New(sha256.New, []byte("whsec_text"))
		fmt.Fprintf(mac, "%d.%s", now.Add(-age).Unix(), body)
		return map[string]string{"stripe-signature": fmt.Sprintf("t=%d,v1=00,%s=%x", now.Add(-age).Unix(), version, mac.Sum(nil))}
	}
	// The example in GitHub's "Validating webhook deliveries".
	github := map[string]string{"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
	secrets := map[string]string{"standard": standardSecret, "stripe": "whsec_text", "github": "It's a Secret to Everybody"}
	for name, c := range map[string]struct {
		scheme  string
		headers map[string]string
		want    error
	}{
		"standard":        {"standard", standard("webhook-", "a", 5*time.Minute), nil},
		"svix":            {"standard", standard("svix-", "a", 0), nil},
		"old":             {"standard", standard("webhook-", "a", 301*time.Second), signature.ErrStale},
		"from the future": {"standard", standard("webhook-", "a", -301*time.Second), signature.ErrStale},
		"no id":           {"standard", standard("webhook-", "", 0), signature.ErrWrong},
		"a dot in the id": {"standard", standard("webhook-", "a.1", 0), signature.ErrWrong},
		"stripe":          {"stripe", stripe("v1", 0), nil},
		"stripe, old":     {"stripe", stripe("v1", time.Hour), signature.ErrStale},
		"stripe's v0":     {"stripe", stripe("v0", 0), signature.ErrWrong},
		"github":          {"github", github, nil},
		"unsigned":        {"github", nil, signature.ErrWrong},
	} {
		k := key(t, c.scheme, secrets[c.scheme])
		if _, err := k.Verify(c.headers, []byte(body), now); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if _, err := k.Verify(c.headers, []byte(body+" "), now); !errors.Is(err, signature.ErrWrong) {
			t.Errorf("%s with another body: got %v", name, err)
		}
	}
}

func TestUselessSecretsAreRefused(t *testing.T) {
	for _, c := range [][2]string{{"standard", "whsec_"}, {"standard", "not base64!"}, {"github", ""}} {
		if _, err := signature.NewKey(c[0], c[1]); err == nil {
			t.Errorf("%v was accepted", c)
		}
	}
}
