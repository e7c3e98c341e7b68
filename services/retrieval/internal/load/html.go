package load

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// maxHTML is lower than maxFile because a page's tree takes many times its size.
	maxHTML = 16 << 20
	// maxIndent bounds nested lists and quotes, each of which adds to every line inside.
	maxIndent = 6
	maxSpan   = 16
)

func readHTML(data []byte, mediaType string) (*Document, error) {
	if len(data) > maxHTML {
		return nil, tooLarge("the page has", maxHTML)
	}
	// Pages that were saved again often keep a declaration that is no longer true.
	encoding, name, _ := charset.DetermineEncoding(data, mediaType)
	text, err := docfile.Text(data)
	if !docfile.IsUTF8(data) && name != "utf-8" || name == "iso-2022-jp" {
		text, err = docfile.Decode(data, encoding)
	}
	if err != nil {
		return nil, err
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fault.Invalid(docfile.Corrupt, "the page is corrupt: %v", err)
	}
	doc := &Document{}
	simplify(root, doc, 0)
	conv := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false))))
	conv.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
	for _, tag := range []string{"td", "th", "tr", "caption", "dt", "dd"} {
		conv.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	markdown, err := conv.ConvertNode(root)
	if err != nil {
		return nil, fault.Invalid(docfile.Corrupt, "the page is corrupt: %v", err)
	}
	// The converter writes these three as entities, for a reader that would render its output.
	doc.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(string(markdown))
	if doc.Title == "" {
		doc.Title = markdownTitle(doc.Text)
	}
	return doc, nil
}

// simplify takes the title, and leaves what a visitor reads: no menus, addresses or emphasis.
func simplify(parent *html.Node, doc *Document, indent int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.Type != html.ElementNode {
			continue
		}
		inner := indent
		switch n.Data {
		case "title":
			if doc.Title == "" && n.FirstChild != nil {
				doc.Title = n.FirstChild.Data
			}
			fallthrough
		case "nav", "svg", "template":
			parent.RemoveChild(n)
			continue
		case "img":
			*n = html.Node{Parent: parent, PrevSibling: n.PrevSibling, NextSibling: n.NextSibling, Type: html.TextNode, Data: " " + attribute(n, "alt") + " "}
		case "a", "b", "strong", "i", "em":
			n.Data = "span"
		case "ul", "ol", "blockquote":
			if inner++; inner > maxIndent {
				n.Data = "div"
			}
		}
		simplify(n, doc, inner)
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// renderTable leaves a table that only lays out the page to be rendered as blocks.
func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) converter.RenderStatus {
	for n := range table.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"table", "h1", "h2", "h3", "pre"}, n.Data) {
			return converter.RenderTryNext
		}
	}
	content := func(n *html.Node) string {
		var text bytes.Buffer
		ctx.RenderChildNodes(ctx, &text, n)
		return text.String()
	}
	var out strings.Builder
	var rows [][]string
	for n := range table.Descendants() {
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "caption":
			out.WriteString(content(n) + "\n\n")
		case n.Data == "tr":
			rows = append(rows, nil)
		case (n.Data == "td" || n.Data == "th") && len(rows) > 0:
			span, _ := strconv.Atoi(attribute(n, "colspan"))
			rows[len(rows)-1] = append(append(rows[len(rows)-1], content(n)), make([]string, min(max(span, 1), maxSpan)-1)...)
		}
	}
	if len(rows) > 0 {
		writeTable(&out, rows[0], rows[1:])
	}
	_, _ = w.WriteString("\n\n" + out.String()) // It writes to memory.
	return converter.RenderSuccess
}
