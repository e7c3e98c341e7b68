package signature_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/signature"
)

// One request has been signed in each scheme. Whatever is made of its parts, no other event may pass.
func FuzzOnlyWhatWasSignedPasses(f *testing.F) {
	const secret, id, timestamp, body = "c2VjcmV0", "msg_1", "1800000000", `{"id": "evt_1", "n": 1.5}`
	now, keys := time.Unix(1_800_000_000, 0), map[string]*signature.Key{}
	for _, scheme := range []string{"standard", signature.Stripe, signature.GitHub} {
		var err error
		if keys[scheme], err = signature.NewKey(scheme, secret); err != nil {
			f.Fatal(err)
		}
	}
	mac := func(text string) []byte {
		h := hmac.New(sha256.New, []byte(secret))
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	header := http.Header{}
	keys["standard"].Sign(header, id, now, []byte(body))
	genuine := map[string]string{
		"standard": "v1,old " + header.Get("Webhook-Signature"), signature.Stripe: fmt.Sprintf("t=%s, v0=0,v1=%x", timestamp, mac(timestamp+"."+body)), signature.GitHub: fmt.Sprintf("sha256=%x", mac(body)),
	}
	for _, signed := range genuine {
		f.Add(id, timestamp, signed, body, int32(0))
		f.Add(id, timestamp, signed, body, int32(301))
		// The same signed bytes, cut at the body's dot.
		head, tail, _ := strings.Cut(body, ".")
		f.Add(id, timestamp+"."+head, signed, tail, int32(0))
	}
	f.Fuzz(func(t *testing.T, gotID, gotTime, signed, gotBody string, late int32) {
		headers := map[string]string{"webhook-id": gotID, "webhook-timestamp": gotTime, "webhook-signature": signed, "stripe-signature": signed, "x-hub-signature-256": signed}
		for scheme, key := range keys {
			event, err := key.Verify(headers, []byte(gotBody), now.Add(time.Duration(late)*time.Second))
			sound := gotBody == body && (scheme == signature.GitHub || late >= -300 && late <= 300) && (scheme != "standard" || gotID == id && gotTime == timestamp)
			if err == nil && (!sound || event.ID == "") || err != nil && sound && signed == genuine[scheme] {
				t.Fatalf("%s: %v with %q, %d s late, gives %+v, %v", scheme, headers, gotBody, late, event, err)
			}
		}
	})
}
