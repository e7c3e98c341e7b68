package triggers

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func TestReadBody(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ kind, body, want string }{
		{"application/json", "\uFEFF" + `{"n": 12345678901234567890.10}` + "\r\n", `{"n":12345678901234567890.10}`},
		{"application/vnd.api+json; charset=UTF-8", `{"a":`, ""},
		{"application/json", "", "null"},
		{"", "[1]", "[1]"},
		{"", "a {b}", `"a {b}"`},
		{"", "\xff", ""},
		{"text/plain", "17", `"17"`},
		{"text/plain; charset=iso-8859-1", "caf\xe9", `"café"`},
		{form, "b=caf%C3%A9+au+lait&a=1&a=2&c\n", `{"b":"café au lait","a":["1","2"],"c":""}`},
		{form, `{"a": "b&c"}`, `{"a":"b&c"}`},
		{form, "a=%zz", ""},
		{"multipart/form-data; boundary=x", "--x\r\nContent-Disposition: form-data; name=a\r\n\r\nb\r\n--x--\r\n", `{"a":"b"}`},
		{"multipart/form-data; boundary=x", "nothing", ""},
	} {
		got, err := readBody(c.kind, []byte(c.body), value.Limits{})
		if (err != nil) != (c.want == "") || err == nil && string(value.JSON(got)) != c.want {
			t.Errorf("%q as %s: got %s and %v, want %s", c.body, c.kind, value.JSON(got), err, c.want)
		}
	}
}

func TestAnOversizedMessageEndsTheConnection(t *testing.T) {
	const sound = "PING\r\nMSG a 1 18\r\nMSG a 1 9999999999\r\n"
	got, err := io.ReadAll(&framed{from: bufio.NewReader(strings.NewReader(sound + "hmsg a 1 2 9999999999\r\n"))})
	if string(got) != sound || err == nil {
		t.Errorf("got %q and %v", got, err)
	}
}
