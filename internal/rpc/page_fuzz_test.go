package rpc_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func FuzzPageToken(f *testing.F) {
	for _, text := range []string{"", "17", "é/名", rpc.Token("2147483648"), rpc.Token("-1"), rpc.Token("a\x00"), rpc.Token("\xff"), "YQ=="} {
		f.Add(text)
	}
	storable := func(key string) bool { return utf8.ValidString(key) && !strings.Contains(key, "\x00") }
	f.Fuzz(func(t *testing.T, text string) {
		if page, err := rpc.PageOf(&executorv1.ListRunsRequest{PageToken: rpc.Token(text)}); (err == nil) != storable(text) || err == nil && page.After != text {
			t.Fatalf("the key %q comes back as %q, %v", text, page.After, err)
		}
		page, err := rpc.PageOf(&executorv1.ListRunsRequest{PageToken: text})
		if err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		n, err := page.Number()
		if !storable(page.After) || n < 0 || err == nil && strings.TrimLeft(page.After, "0") != strings.TrimLeft(strconv.Itoa(n), "0") {
			t.Fatalf("the token %q gives %q and %d", text, page.After, n)
		}
	})
}
