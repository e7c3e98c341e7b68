package load

import (
	"cmp"
	"encoding/xml"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

type wordValue struct {
	Value string `xml:"val,attr"`
}

// wordFormat is what a paragraph, or its style, says about headings and lists.
type wordFormat struct {
	Style   wordValue `xml:"pStyle"`
	Outline wordValue `xml:"outlineLvl"`
	List    wordValue `xml:"numPr>numId"`
	Level   wordValue `xml:"numPr>ilvl"`
}

const listLevels = 9

type wordStyles struct {
	formats map[string]wordFormat
	// numbered and counts are kept by list and level.
	numbered map[string][listLevels]bool
	counts   map[string][listLevels]int
}

// readPart reads a part that only adds detail, so one that is missing or damaged is passed over.
func readPart(archive fs.FS, name string, into any) {
	if part, err := archive.Open(name); err == nil {
		defer part.Close()
		_ = xml.NewDecoder(io.LimitReader(part, 8<<20)).Decode(into)
	}
}

func readWordStyles(archive fs.FS) *wordStyles {
	var parts struct {
		Styles []struct {
			ID     string     `xml:"styleId,attr"`
			Name   wordValue  `xml:"name"`
			Format wordFormat `xml:"pPr"`
		} `xml:"style"`
		Schemes []struct {
			ID      string      `xml:"abstractNumId,attr"`
			Formats []wordValue `xml:"lvl>numFmt"`
		} `xml:"abstractNum"`
		Lists []struct {
			ID     string    `xml:"numId,attr"`
			Scheme wordValue `xml:"abstractNumId"`
		} `xml:"num"`
	}
	readPart(archive, "word/styles.xml", &parts)
	readPart(archive, "word/numbering.xml", &parts)
	s := &wordStyles{formats: map[string]wordFormat{}, numbered: map[string][listLevels]bool{}, counts: map[string][listLevels]int{}}
	for _, style := range parts.Styles {
		// A style's id is translated, and its name is not.
		name := strings.ToLower(style.Name.Value)
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil || name == "title" {
			style.Format.Outline.Value = strconv.Itoa(max(level-1, 0))
		}
		s.formats[style.ID] = style.Format
	}
	schemes := map[string][listLevels]bool{}
	for _, scheme := range parts.Schemes {
		var numbered [listLevels]bool
		for level, format := range scheme.Formats[:min(len(scheme.Formats), listLevels)] {
			numbered[level] = format.Value != "bullet" && format.Value != "none"
		}
		schemes[scheme.ID] = numbered
	}
	for _, list := range parts.Lists {
		s.numbered[list.ID] = schemes[list.Scheme.Value]
	}
	return s
}

// prefix returns the Markdown that opens the next paragraph.
func (s *wordStyles) prefix(own wordFormat) string {
	style := s.formats[own.Style.Value]
	if level, err := strconv.Atoi(cmp.Or(own.Outline.Value, style.Outline.Value)); err == nil && level >= 0 && level < listLevels {
		return strings.Repeat("#", min(level+1, 6)) + " "
	}
	list := cmp.Or(own.List.Value, style.List.Value, "0")
	if list == "0" {
		return ""
	}
	level, _ := strconv.Atoi(cmp.Or(own.Level.Value, style.Level.Value))
	level = min(max(level, 0), listLevels-1)
	counts := s.counts[list]
	counts[level]++
	clear(counts[level+1:])
	s.counts[list] = counts
	if s.numbered[list][level] {
		return strings.Repeat("  ", level) + strconv.Itoa(counts[level]) + ". "
	}
	return strings.Repeat("  ", level) + "- "
}
