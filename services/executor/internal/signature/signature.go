// Package signature makes and checks the signatures of webhooks.
package signature

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/value"
)

// The schemes beside Standard Webhooks, which any other name stands for.
const (
	GitHub = "github"
	Stripe = "stripe"
)

// tolerance is how far a signed timestamp may lie from the present, either way.
const tolerance = 5 * time.Minute

// Why a request is refused.
var (
	ErrWrong = errors.New("its signature is missing, or was not made with the connection's secret")
	ErrStale = errors.New("its timestamp is more than 5 minutes from the server's time")
)

// Key is a secret, ready for one scheme.
type Key struct {
	scheme string
	secret []byte
}

// NewKey reads a connection's secret. GitHub and Stripe use its text as it is; Standard Webhooks decodes it.
func NewKey(scheme, secret string) (*Key, error) {
	key := []byte(secret)
	var err error
	if scheme != GitHub && scheme != Stripe {
		key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	}
	if err != nil {
		return nil, errors.New("a Standard Webhooks secret is base64, usually after whsec_; 'openssl rand -base64 32' makes one")
	}
	if len(key) == 0 {
		return nil, errors.New("it has no secret to sign with; give it a secret_env")
	}
	return &Key{scheme, key}, nil
}

// String keeps the secret out of logs.
func (k *Key) String() string { return "a signing key" }

func (k *Key) mac(prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

func (k *Key) standard(id, timestamp string, body []byte) string {
	return "v1," + base64.StdEncoding.EncodeToString(k.mac(id+"."+timestamp+".", body))
}

// Sign sets the headers of a Standard Webhooks request.
func (k *Key) Sign(header http.Header, id string, now time.Time, body []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", k.standard(id, timestamp, body))
}

// Event is what a signature vouches for.
type Event struct {
	// ID is the same in each delivery of an event, and comes from signed bytes alone.
	ID string
	// Dated says that the request stops being valid. Otherwise it can be replayed for ever.
	Dated bool
}

// Verify checks a request, whose headers have their names in lower case. It hashes the body once whatever they say,
// so that its time does not tell the scheme.
func (k *Key) Verify(headers map[string]string, body []byte, now time.Time) (Event, error) {
	var want, id, timestamp string
	var given []string
	switch k.scheme {
	case GitHub:
		// X-GitHub-Delivery is not signed, so whoever replays a request could change it.
		want, given = "sha256="+hex.EncodeToString(k.mac("", body)), []string{headers["x-hub-signature-256"]}
	case Stripe:
		given = strings.Split(strings.ReplaceAll(headers["stripe-signature"], " ", ""), ",")
		for _, pair := range given {
			if t, ok := strings.CutPrefix(pair, "t="); ok {
				timestamp = t
			}
		}
		want = "v1=" + hex.EncodeToString(k.mac(timestamp+".", body))
	default:
		// Svix, whose scheme the standard is, sends the same headers under its own name.
		get := func(name string) string { return cmp.Or(headers["webhook-"+name], headers["svix-"+name]) }
		id, timestamp = get("id"), get("timestamp")
		// With a dot in the id, the same signed bytes could be cut into another id, timestamp and body.
		if want = k.standard(id, timestamp, body); id != "" && !strings.Contains(id, ".") {
			given = strings.Fields(get("signature"))
		}
	}
	if !slices.ContainsFunc(given, func(one string) bool { return hmac.Equal([]byte(one), []byte(want)) }) {
		return Event{}, ErrWrong
	}
	if k.scheme == GitHub {
		return Event{ID: digest(body)}, nil
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 40)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > tolerance {
		return Event{}, ErrStale
	}
	if k.scheme == Stripe {
		id = stripeID(body)
	}
	return Event{ID: id, Dated: true}, nil
}

// stripeID prefers the event's own id, since a redelivery's body may differ, as in pending_webhooks.
func stripeID(body []byte) string {
	event, _ := value.Limits{Nesting: 100}.Parse(body) // Null if it is not JSON.
	if id, _ := value.Field(event, "id").(string); id != "" {
		return id
	}
	return digest(body)
}

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}
