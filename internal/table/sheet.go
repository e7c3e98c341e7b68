package table

import (
	"bytes"
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// grid is a sheet by row and column. Rows differ in length.
type grid [][]string

func (g grid) at(r, c int) string {
	if r < 0 || r >= len(g) || c < 0 || c >= len(g[r]) {
		return ""
	}
	return g[r][c]
}

// sheetXML returns each sheet's source by name. Asking the library for merged cells would build the whole sheet in memory.
func sheetXML(book *excelize.File) map[string][]byte {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		data, _ := stored.([]byte)
		return data
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	_ = xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links) // Without them, merged cells keep their one value.
	targets, sources := map[string]string{}, map[string][]byte{}
	for _, link := range links.All {
		targets[link.ID] = path.Join("xl", strings.TrimPrefix(link.Target, "/xl/"))
	}
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		sources[sheet.Name] = part(targets[sheet.ID])
	}
	return sources
}

var mergedRange = regexp.MustCompile(`mergeCell ref="(\w+):(\w+)"`)

// unmerge repeats a merged value in each cell that it covers, unless it is alone in its row, as a title is.
func (g grid) unmerge(source []byte, cells *int) error {
	start := bytes.Index(source, []byte("mergeCell "))
	if start < 0 {
		return nil
	}
	for _, ref := range mergedRange.FindAllSubmatch(source[start:], MaxCells/10) {
		left, top, _ := excelize.CellNameToCoordinates(string(ref[1]))
		right, bottom, _ := excelize.CellNameToCoordinates(string(ref[2]))
		value := g.at(top-1, left-1)
		if value == "" || right < left || filled(g[top-1]) == 1 {
			continue
		}
		for r := top - 1; r < min(bottom, len(g)); r++ {
			if *cells += right; *cells > MaxCells {
				return tooManyCells()
			}
			g[r] = append(g[r], make([]string, max(0, right-len(g[r])))...)
			for c := left - 1; c < right; c++ {
				g[r][c] = value
			}
		}
	}
	return nil
}

type cell struct{ r, c int }

// island returns the filled cells that touch start, directly or not, and marks them as seen.
func (g grid) island(start cell, seen [][]bool) (cells []cell, left, right, bottom int) {
	cells, left, right, bottom = []cell{start}, start.c, start.c, start.r
	seen[start.r][start.c] = true
	for i := 0; i < len(cells); i++ {
		p := cells[i]
		left, right, bottom = min(left, p.c), max(right, p.c), max(bottom, p.r)
		for _, n := range [...]cell{{p.r - 1, p.c}, {p.r + 1, p.c}, {p.r, p.c - 1}, {p.r, p.c + 1}} {
			if g.at(n.r, n.c) != "" && !seen[n.r][n.c] {
				seen[n.r][n.c], cells = true, append(cells, n)
			}
		}
	}
	return cells, left, right, bottom
}

// separate moves out the tables beside the first: blocks that start lower, reach
// past its last column and open with labels. An empty row or column alone divides nothing.
func (g grid) separate(budget *int) ([]grid, error) {
	seen := make([][]bool, len(g))
	for r := range g {
		seen[r] = make([]bool, len(g[r]))
	}
	tables, firstTop, edge := []grid{g}, -1, 0
	for r := range g {
		for c := range g[r] {
			if g[r][c] == "" || seen[r][c] {
				continue
			}
			cells, left, right, bottom := g.island(cell{r, c}, seen)
			switch {
			case left == right:
			case firstTop < 0 || r == firstTop:
				firstTop, edge = r, max(edge, right, len(g[r])-1)
			case bottom > r && right > edge && !slices.ContainsFunc(g[r][c:min(right+1, len(g[r]))], numeric):
				if *budget += (bottom - r + 1) * (right - left + 1); *budget > MaxCells {
					return nil, tooManyCells()
				}
				own := make(grid, bottom-r+1)
				for i := range own {
					own[i] = make([]string, right-left+1)
				}
				for _, p := range cells {
					own[p.r-r][p.c-left], g[p.r][p.c] = g[p.r][p.c], ""
				}
				tables = append(tables, own)
			}
		}
	}
	return tables, nil
}

func numeric(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err == nil
}
