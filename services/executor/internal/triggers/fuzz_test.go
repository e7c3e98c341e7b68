package triggers

import (
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzReadBody(f *testing.F) {
	f.Add("application/json", []byte(`{"n": 9007199254740993}`))
	f.Add("application/x-www-form-urlencoded; charset=shift_jis", []byte("a=1&a=%93%fa+x&b\r\n"))
	f.Add("text/plain; charset=utf-16", []byte("\xff\xfeh\x00"))
	f.Add("multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--b--\r\n"))
	lim := value.Limits{Nesting: 20, ListItems: 20}
	f.Fuzz(func(t *testing.T, contentType string, data []byte) {
		fuzzing.Bounded(t, len(data))
		if body, err := readBody(contentType, data, lim); err == nil {
			if again, err := value.Parse(value.JSON(body)); err != nil || value.Text(again) != value.Text(body) || !jsontext.Value(value.JSON(body)).IsValid() {
				t.Fatalf("%q as %q gives %q, which cannot be stored (%v)", data, contentType, body, err)
			}
		}
		// A sender may escape every byte, or only those that it must.
		want, _ := charmap.Windows1252.NewDecoder().Bytes(data)
		least := strings.NewReplacer("%", "%25", "&", "%26", "+", "%2B", " ", "%20", "\r", "%0D", "\n", "%0A").Replace(string(data))
		for _, field := range []string{url.QueryEscape(string(data)), least} {
			if form, err := readBody("application/x-www-form-urlencoded; charset=windows-1252", []byte("a="+field), lim); err != nil || value.Field(form, "a") != string(want) {
				t.Fatalf("a=%q gives %s, %v; want %q", field, value.JSON(form), err, want)
			}
		}
	})
}
