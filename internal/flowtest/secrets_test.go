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
