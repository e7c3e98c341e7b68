package flowtest

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func TestOfTheNamesWithPageOnlyAPageTokenIsKept(t *testing.T) {
	for name, want := range map[string]string{
		"next_page_token": "abc123def", "nextPageToken": "abc123def", "page": "abc123def",
		"page_access_token": Redacted, "pagerduty_api_key": Redacted, "homepage_password": Redacted,
	} {
		if got := value.Field(new(Secrets).Remove(value.NewObject(1).Set(name, "abc123def")), name); got != want {
			t.Errorf("%s is recorded as %v", name, got)
		}
	}
}

func TestNumbersAndObjectsUnderASecretsNameAreRemoved(t *testing.T) {
	v, err := value.Parse([]byte(`{"password":73914628,"secret":{"type":"bearer","value":"abc123def"},"said":"73914628, abc123def, a bearer string",` +
		`"properties":{"token":{"type":"string"}},"count":7}`))
	if err != nil {
		t.Fatal(err)
	}
	var secrets Secrets
	secrets.Learn(v)
	const want = `{"password":0,"secret":{"type":"bearer","value":"[redacted]"},"said":"[redacted], [redacted], a bearer string",` +
		`"properties":{"token":{"type":"string"}},"count":7}`
	if got := string(value.JSON(secrets.Remove(v))); got != want {
		t.Errorf("got %s", got)
	}
}
