package load_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

// PDF is left out: PDFium reads it, inside WebAssembly.
func FuzzExtract(f *testing.F) {
	names := []string{"a.txt", "a.md", "a.html", "a.json", "a.csv", "a.docx", ""}
	for i, text := range []string{
		"\xff\xfeh\x00i\x00\r\x00\n\x00", "---\ntitle: \"T\"\n---\n# H\ntext",
		`<meta charset="shift_jis"><title>T</title><h1>H</h1><ol start=3><li>a<ul><li><img alt=b></ul></ol><table><caption>c<tr><th colspan=2>d<tr><td>e|<td><pre>f</pre></table><blockquote><code>g&amp;</code>`,
		`{"a": {"b": [1, "x"]}, "c": [{"d": null}]} {"e": "é"}`, "a;b\n1;2\n",
		`<p><pPr><pStyle val="1"/><numPr><numId val="1"/><ilvl val="2"/></numPr></pPr><t>a</t><tab/></p><tbl><tr><tc><gridSpan val="2"/><p><t>b</t></p></tc></tr><tr><tc><vMerge/></tc></tr></tbl>`,
		"<html><p>sniffed",
	} {
		f.Add(uint8(i), []byte(text))
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		name := names[int(kind)%len(names)]
		if name == "a.docx" {
			data = fuzzing.Zip("word/document.xml", "<document><body>"+string(data)+"</body></document>")
		} else if strings.HasPrefix(string(data), "%PDF") {
			return
		}
		fuzzing.Bounded(t, len(data))
		doc, err := loader.Extract(t.Context(), name, "", data)
		if err != nil {
			if fuzzing.Refusal(t, err); strings.Contains(err.Error(), "its structure could not be read") {
				t.Fatalf("a parser panics on %q", data)
			}
			return
		}
		if all := doc.Title + " " + doc.Text; !utf8.ValidString(all) || strings.TrimSpace(doc.Text) == "" {
			t.Fatalf("%q gives %+q", data, all)
		}
	})
}
