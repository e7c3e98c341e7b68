package load_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/split"
	"github.com/headrace-dev/headrace/services/retrieval/internal/load"
)

var loader = load.New()

// archive zips pairs of a name and a content. Writes to memory do not fail.
func archive(parts ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		part, _ := w.Create(parts[i])
		_, _ = part.Write([]byte(parts[i+1]))
	}
	_ = w.Close()
	return out.String()
}

func word(body string) string {
	return archive("word/document.xml", "<document><body>"+body+"</body></document>",
		"word/styles.xml", `<styles><style styleId="Titre1"><name val="heading 1"/></style></styles>`)
}

func workbook(password string) string {
	var out bytes.Buffer
	book := excelize.NewFile()
	_ = book.SetSheetRow("Sheet1", "A1", &[]any{"part", "n"})
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{"00742", 3})
	_ = book.Write(&out, excelize.Options{Password: password})
	return out.String()
}

// pdf has a page for each text, and more in its trailer.
func pdf(trailer string, pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	kids := ""
	for _, text := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		content := "BT /F 12 Tf 20 100 Td (" + text + ") Tj ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, index := []byte("%PDF-1.4\n"), []byte("0000000000 65535 f \n")
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return string(file) + fmt.Sprintf("xref\n0 %d\n%strailer\n<</Root 1 0 R/Size %[1]d%[3]s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, index, trailer, len(file))
}

var samples = []struct{ name, data, title, text string }{
	{"a.txt", "Malm\xf6\r\nnext", "", "Malmö\nnext"},
	{"damaged.txt", "Malmö, Växjö \xff", "", "Malmö, Växjö \uFFFD"},
	{"notes", "\xff\xfeh\x00i\x00", "", "hi"},
	{"a.MD", "\uFEFF# Leave\r\nText", "Leave", "# Leave\nText"},
	{"b.md", "---\ntitle: Pay\n---\nText", "Pay", "---\ntitle: Pay\n---\nText"},
	{"a.html", `<meta charset=shift_jis><title>T</title><nav>Menu</nav><script>x()</script><h2>` + "\x93\xfa\x96\x7b" + `</h2><p>a_b &lt; <a href=/x>R&amp;D</a> <img src=x alt=duck></p>` +
		`<table><tr><th>k<th>v<tr><td>1<td><p>x<p>y</table>`, "T", "## 日本\n\na_b < R&D duck\n\n| k | v |\n| - | - |\n| 1 | x y |"},
	{"layout.html", `<table><tr><td><h1>Hi</h1><td>left<td>right</table>`, "Hi", "# Hi\n\nleft\n\nright"},
	{"a.json", `[{"id": 9007199254740993, "who": {"name": "Zo\u00eb"}}, {"tags": ["a", "b"]}]`, "", "id: 9007199254740993\nwho.name: Zoë\n\ntags: a\ntags: b"},
	{"a.jsonl", "{\"a\": 1}\r\n\r\n{\"a\": 2}\r\n", "", "a: 1\n\na: 2"},
	{"a.csv", "Parts\npart;n\n00742;NA\n", "", "Parts\n\n| part | n |\n| - | - |\n| 00742 | NA |"},
	{"a.xlsx", workbook(""), "", "## Sheet1\n\n| part | n |\n| - | - |\n| 00742 | 3 |"},
	{"a.docx", word(`<p><pPr><pStyle val="Titre1"/></pPr><r><t>Le</t></r><r><t>ave</t></r></p><p><moveFrom><r><t>old</t></r></moveFrom><ins><r><t>new</t></r></ins></p>`), "Leave", "# Leave\n\nnew"},
	{"misnamed.txt", pdf("", "Hello"), "", "Hello"},
}

func TestFormats(t *testing.T) {
	for _, c := range samples {
		if doc, err := loader.Extract(t.Context(), c.name, "", []byte(c.data)); err != nil || doc.Text != c.text || doc.Title != c.title {
			t.Errorf("%s: got %#v, %v", c.name, doc, err)
		}
	}
}

func TestPagesKeepTheirNumbers(t *testing.T) {
	doc, err := loader.Extract(t.Context(), "", "", []byte(pdf("", "One", "", "Three")))
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, page := range doc.Pages {
		got += fmt.Sprintf("%d=%s;", page.Number, doc.Text[page.Start:page.End])
	}
	if got != "1=One;3=Three;" {
		t.Errorf("got %s", got)
	}
}

func TestEveryChunkOfALongTableHasItsHeader(t *testing.T) {
	doc, err := loader.Extract(t.Context(), "", "text/csv; charset=utf-8", []byte("part,city\n"+strings.Repeat("00742,Malmö\n", 500)))
	if err != nil {
		t.Fatal(err)
	}
	chunks, err := split.Text(doc.Text, split.Options{Size: 1000, Overlap: 150})
	if err != nil || len(chunks) < 10 {
		t.Fatal(len(chunks), err)
	}
	for _, chunk := range chunks {
		if !strings.Contains(chunk.Text, "| part | city |") {
			t.Fatalf("no header in %q", chunk.Text)
		}
	}
}

func TestBadFilesAreNamedWithTheirCause(t *testing.T) {
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	_ = w.Close()
	key := strings.Repeat("ab", 32)
	for name, c := range map[string][2]string{
		"empty.txt":   {"", docfile.NoText},
		"blank.html":  {"<img src=x>", docfile.NoText},
		"scan.pdf":    {pdf("", ""), docfile.NoText},
		"cut.pdf":     {pdf("", "Hello")[:40], docfile.Corrupt},
		"locked.pdf":  {pdf("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", "Hello"), docfile.Encrypted},
		"locked.xlsx": {workbook("secret"), docfile.Encrypted},
		"cut.docx":    {word("")[:60], docfile.Corrupt},
		"open.docx":   {word("<p>"), docfile.Corrupt},
		"deep.docx":   {word(strings.Repeat("<a>", 1000) + strings.Repeat("</a>", 1000)), docfile.Corrupt},
		"bomb.docx":   {bomb.String(), docfile.TooLarge},
		"wide.json":   {`{"` + strings.Repeat("k", 1<<20) + `": [` + strings.Repeat("1,", 100) + "1]}", docfile.TooLarge},
		"long.pdf":    {pdf("", make([]string, 10_001)...), docfile.TooLarge},
		"long.docx":   {word("<p><t>" + strings.Repeat("x", 65<<20)), docfile.TooLarge},
		"cells.xlsx":  {archive("xl/workbook.xml", "", "xl/worksheets/sheet1.xml", strings.Repeat("</c>", 10_001_000)), docfile.TooLarge},
		"cut.json":    {`{"a": [1,`, docfile.Corrupt},
		"slides.pptx": {archive("ppt/presentation.xml", "<p/>"), docfile.Unsupported},
		"duck.png":    {"\x89PNG\r\n\x1a\n\x00\x00", docfile.Unsupported},
	} {
		if _, err := loader.Extract(t.Context(), name, "", []byte(c[0])); fault.Reason(err) != c[1] || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s: got %s (%v), want %s", name, fault.Reason(err), err, c[1])
		}
	}
}

func TestDamagedFilesGiveTextOrAFault(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range samples {
		for range 25 {
			data := []byte(c.data)
			for range 1 + random.IntN(4) {
				data[random.IntN(len(data))] = byte(random.IntN(256))
			}
			doc, err := loader.Extract(t.Context(), c.name, "", data)
			if err != nil && fault.Reason(err) == "" || err == nil && (!utf8.ValidString(doc.Text) || strings.Contains(doc.Text, "\x00")) {
				t.Errorf("%s as %q: %#v, %v", c.name, data, doc, err)
			}
		}
	}
}

func TestCancellingIsNotTheFilesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := loader.Extract(ctx, "a.pdf", "", []byte(pdf("", "Hello"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestATextPastItsLimitIsRefusedWithoutACopy(t *testing.T) {
	data := bytes.Repeat([]byte("some,text\n"), 9<<20)
	for _, name := range []string{"a.txt", "a.csv"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := loader.Extract(t.Context(), name, "", data)
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; fault.Reason(err) != docfile.TooLarge || took > uint64(len(data)) {
			t.Errorf("%s took %d bytes, and gave %v", name, took, err)
		}
	}
}
