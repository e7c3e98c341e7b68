package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

// lastWords end each generated document, so that a reading which stops early is seen.
const lastWords = "zanzibar"

var proseWords = strings.Fields(`the a of and to in for with on by pump valve turbine channel water flow pressure gate inspection report
	quarterly seal bearing operator schedule replaced measured exceeds remains within tolerance upstream downstream sediment maintenance`)

func proseLine(random *rand.Rand, words int) string {
	line := make([]string, words)
	for i := range line {
		line[i] = proseWords[random.IntN(len(proseWords))]
	}
	return fmt.Sprintf("Item %d %s.", random.IntN(100_000), strings.Join(line, " "))
}

func pdfOfPages(pages, lines int) []byte {
	random, kids := rand.New(rand.NewPCG(1, 2)), []byte(nil)
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	for page := range pages {
		text := "BT /F1 10 Tf 15 TL 50 760 Td"
		for range lines {
			text += " (" + proseLine(random, 11) + ")'"
		}
		if page == pages-1 {
			text += " (" + lastWords + ")'"
		}
		kids = fmt.Append(kids, len(objects)+1, " 0 R ")
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s ET\nendstream", len(text)+3, text))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, kids)
	file, places := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		places = fmt.Appendf(places, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", places, len(objects)+1, len(file))
}

// salesRows yields a header and then the rows, whose units are 1 to 10 in turn.
func salesRows(rows int, yield func(...string)) {
	random, regions := rand.New(rand.NewPCG(1, 2)), []string{"north", "south", "east", "west"}
	yield("id", "day", "region", "units", "price")
	for i := range rows {
		region := regions[random.IntN(len(regions))]
		if i == rows-1 {
			region = lastWords
		}
		yield(fmt.Sprint(i+1), fmt.Sprintf("2024-%02d-%02d", 1+random.IntN(12), 1+random.IntN(28)), region, fmt.Sprint(1+i%10), fmt.Sprintf("%.2f", 500*random.Float64()))
	}
}

func csvOfRows(rows int) (file []byte) {
	salesRows(rows, func(cells ...string) { file = append(append(file, strings.Join(cells, ",")...), '\n') })
	return file
}

const openXML = "http://schemas.openxmlformats.org/"

// xlsxOfRows keeps its texts as shared strings, as Excel does.
func xlsxOfRows(rows int) []byte {
	var sheet, shared strings.Builder
	known, row := map[string]int{}, 0
	salesRows(rows, func(cells ...string) {
		row++
		fmt.Fprintf(&sheet, `<row r="%d">`, row)
		for i, text := range cells {
			if row > 1 && i != 1 && i != 2 {
				fmt.Fprintf(&sheet, `<c r="%c%d"><v>%s</v></c>`, 'A'+i, row, text)
				continue
			}
			if _, ok := known[text]; !ok {
				known[text] = len(known)
				shared.WriteString("<si><t>" + text + "</t></si>")
			}
			fmt.Fprintf(&sheet, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+i, row, known[text])
		}
		sheet.WriteString("</row>")
	})
	return workbookOf(strings.NewReader(sheet.String()), shared.String())
}

func workbookOf(rows io.Reader, shared string) []byte {
	const space, links = ` xmlns="` + openXML + `spreadsheetml/2006/main"`, openXML + "officeDocument/2006/relationships"
	link := func(kind, target string) io.Reader {
		return strings.NewReader(`<Relationships xmlns="` + openXML + `package/2006/relationships"><Relationship Id="r1" Type="` + links + "/" + kind + `" Target="` + target + `"/></Relationships>`)
	}
	return zipOfParts(map[string]io.Reader{
		"_rels/.rels": link("officeDocument", "xl/workbook.xml"), "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":          strings.NewReader(`<workbook` + space + ` xmlns:r="` + links + `"><sheets><sheet name="sales" sheetId="1" r:id="r1"/></sheets></workbook>`),
		"xl/sharedStrings.xml":     strings.NewReader(`<sst` + space + `>` + shared + `</sst>`),
		"xl/worksheets/sheet1.xml": io.MultiReader(strings.NewReader(`<worksheet`+space+`><sheetData>`), rows, strings.NewReader(`</sheetData></worksheet>`)),
	})
}

func docxOfParagraphs(paragraphs int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var body bytes.Buffer
	for range paragraphs {
		fmt.Fprintf(&body, `<w:p><w:pPr><w:jc w:val="both"/></w:pPr><w:r><w:rPr><w:b/></w:rPr><w:t>%s </w:t></w:r><w:r><w:t>%s</w:t></w:r></w:p>`, proseLine(random, 3), proseLine(random, 25))
	}
	body.WriteString("<w:p><w:r><w:t>" + lastWords + "</w:t></w:r></w:p>")
	return wordFileOf(&body)
}

func wordFileOf(body io.Reader) []byte {
	return zipOfParts(map[string]io.Reader{"word/document.xml": io.MultiReader(
		strings.NewReader(`<w:document xmlns:w="`+openXML+`wordprocessingml/2006/main"><w:body>`), body, strings.NewReader(`</w:body></w:document>`))})
}

func zipOfParts(parts map[string]io.Reader) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, _ := archive.Create(name) // These write to memory.
		_, _ = io.Copy(part, content)
	}
	_ = archive.Close()
	return file.Bytes()
}

func htmlOfSections(sections int) []byte {
	random, page := rand.New(rand.NewPCG(1, 2)), []byte("<!doctype html><title>Report</title>")
	for i := range sections {
		page = fmt.Appendf(page, `<h2>Part %d</h2><p>%s <a href="#top">%s</a></p><ul><li>%s<li>%s</ul><table><tr><th>Gate<th>Flow<tr><td>%[1]d<td>7</table>`,
			i, proseLine(random, 40), proseLine(random, 3), proseLine(random, 6), proseLine(random, 6))
	}
	return append(page, "<p>"+lastWords...)
}
