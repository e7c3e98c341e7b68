package load

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const maxDepth = 256

func readDOCX(ctx context.Context, archive fs.FS, main string) (*Document, error) {
	w := &wordReader{ctx: ctx, styles: readWordStyles(archive)}
	var out strings.Builder
	for _, name := range []string{main, "word/footnotes.xml", "word/endnotes.xml"} {
		part, err := archive.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			w.source.R = part
			w.decoder = xml.NewDecoder(&w.source)
			err = w.blocks(&out, nil)
			_ = part.Close() // It reads from memory.
		}
		if w.source.N <= 0 {
			return nil, tooMuchText()
		} else if fault.Reason(err) != "" {
			return nil, err
		}
		if err != nil {
			return nil, fault.Invalid(docfile.Corrupt, "the file is corrupt: %s: %v", name, err)
		}
	}
	var properties struct {
		Title string `xml:"title"`
	}
	readPart(archive, "docProps/core.xml", &properties)
	text := strings.TrimSpace(out.String())
	return &Document{Text: text, Title: cmp.Or(strings.TrimSpace(properties.Title), markdownTitle(text))}, nil
}

// wordReader streams a part of a Word file.
type wordReader struct {
	ctx context.Context
	// source bounds what is read for one element, which the decoder holds whole.
	source  io.LimitedReader
	decoder *xml.Decoder
	styles  *wordStyles
	depth   int
	// repeated is the text that merged cells have added.
	repeated int
}

// children calls visit for each element below the current one, until that
// ends. If visit does not take an element, its children are visited.
func (w *wordReader) children(visit func(xml.StartElement) (taken bool, err error)) error {
	defer func() { w.depth-- }()
	if w.depth++; w.depth > maxDepth {
		return errors.New("it is nested too deeply")
	}
	for w.ctx.Err() == nil {
		w.source.N = maxText
		token, err := w.decoder.Token()
		if errors.Is(err, io.EOF) { // Inside an element, the end is a syntax error.
			return nil
		}
		switch t := token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			var taken bool
			switch t.Name.Local {
			case "del", "moveFrom", "tcPrChange", "Fallback", "rt": // Tracked changes, copies for old versions, and readings.
				err = w.children(func(xml.StartElement) (bool, error) { return false, nil })
			default:
				if taken, err = visit(t); !taken && err == nil {
					err = w.children(visit)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return w.ctx.Err()
}

// blocks writes paragraphs and tables, and shows other elements to other, if that is not nil.
func (w *wordReader) blocks(out *strings.Builder, other func(xml.StartElement)) error {
	return w.children(func(e xml.StartElement) (bool, error) {
		switch {
		case out.Len() > maxText:
			return true, tooMuchText()
		case e.Name.Local == "p":
			return true, w.paragraph(out)
		case e.Name.Local == "tbl":
			return true, w.table(out)
		case other != nil:
			other(e)
		}
		return false, nil
	})
}

func (w *wordReader) paragraph(out *strings.Builder) error {
	var text, boxes strings.Builder
	var format wordFormat
	err := w.children(func(e xml.StartElement) (bool, error) {
		switch e.Name.Local {
		case "pPr":
			return true, w.decoder.DecodeElement(&format, &e)
		case "txbxContent":
			return true, w.blocks(&boxes, nil)
		case "t":
			var run string
			err := w.decoder.DecodeElement(&run, &e)
			if text.Len()+len(run) > maxText {
				return true, tooMuchText()
			}
			text.WriteString(run)
			return true, err
		case "tab":
			text.WriteString("\t")
		case "br", "cr":
			text.WriteString("\n")
		case "noBreakHyphen":
			text.WriteString("-")
		}
		return false, nil
	})
	if line := strings.TrimSpace(text.String()); line != "" {
		out.WriteString(w.styles.prefix(format) + line + "\n\n")
	}
	out.WriteString(boxes.String())
	return err
}

// table repeats a merged cell in each place that it covers, so that every row stands alone.
func (w *wordReader) table(out *strings.Builder) error {
	var rows [][]string
	err := w.children(func(e xml.StartElement) (bool, error) {
		if e.Name.Local == "tr" {
			rows = append(rows, nil)
		}
		if e.Name.Local != "tc" || len(rows) == 0 {
			return false, nil
		}
		var content strings.Builder
		span, continued, r := 1, false, len(rows)-1
		err := w.blocks(&content, func(e xml.StartElement) {
			switch value := xmlValue(e); e.Name.Local {
			case "gridSpan":
				span, _ = strconv.Atoi(value)
			case "vMerge":
				continued = value != "restart"
			}
		})
		text := content.String()
		if continued && r > 0 && len(rows[r]) < len(rows[r-1]) && text == "" {
			text = rows[r-1][len(rows[r])]
		}
		for range min(max(span, 1), maxSpan) {
			rows[r] = append(rows[r], text)
			w.repeated += len(text) + 1
		}
		if w.repeated -= content.Len(); w.repeated > maxText {
			return true, tooMuchText()
		}
		return true, err
	})
	if len(rows) > 0 && err == nil {
		writeTable(out, rows[0], rows[1:])
	}
	return err
}

func xmlValue(e xml.StartElement) string {
	for _, a := range e.Attr {
		if a.Name.Local == "val" {
			return a.Value
		}
	}
	return ""
}
