// Command chart draws the comparisons with peers from the table of targets in docs/performance.md.
package main

import (
	"errors"
	"fmt"
	"html"
	"log"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

const (
	page, picture = "docs/performance.md", "docs/images/performance.svg"

	width, left, right, top, rowHeight = 900, 430, 840, 34, 28
	// The axis is logarithmic.
	least, most = 0.3, 1000
)

// comparison matches the rows whose bound is a peer's speed or a multiple of it.
var comparison = regexp.MustCompile(`(?m)^\| (.+) \| at least ([1-9][0-9.]*)x \| ([0-9.]+)x \|`)

type bar struct {
	name          string
	bound, figure float64
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	var bars []bar
	for _, row := range comparison.FindAllStringSubmatch(string(text), -1) {
		bound, badBound := strconv.ParseFloat(row[2], 64)
		figure, badFigure := strconv.ParseFloat(row[3], 64)
		if err := errors.Join(badBound, badFigure); err != nil {
			return err
		}
		bars = append(bars, bar{strings.ReplaceAll(row[1], "`", ""), bound, figure})
	}
	if len(bars) == 0 {
		return errors.New(page + " has no table of targets")
	}
	return os.WriteFile(picture, []byte(draw(bars)), 0o644)
}

func position(ratio float64) float64 {
	return left + (right-left)*math.Log(min(max(ratio, least), most)/least)/math.Log(most/least)
}

func draw(bars []bar) string {
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	bottom := top + rowHeight*len(bars)
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, width, bottom+36)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for ratio := 1.0; ratio <= most; ratio *= 10 {
		add(`<path d="M%.0f %dV%d" stroke="#d0d7de"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%gx</text>`, position(ratio), top-6, bottom, top-12, ratio)
	}
	for i, b := range bars {
		y, colour := top+i*rowHeight, "#2b7bb9"
		if b.figure < b.bound {
			colour = "#d9730d"
		}
		add(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+18, html.EscapeString(b.name))
		add(`<path d="M%.0f %dH%.0f" stroke="%s" stroke-width="16"/>`, position(1), y+14, position(b.figure), colour)
		add(`<path d="M%.0f %dv24" stroke="#1f2328" stroke-width="2"/>`, position(b.bound), y+2)
		add(`<text x="%.0f" y="%d">%gx</text>`, position(max(b.figure, b.bound))+8, y+18, b.figure)
	}
	add(`<text x="%d" y="%d" text-anchor="end" fill="#59636e">Times the peer's speed in the same run. The mark is the target; orange misses it.</text>`, right+20, bottom+22)
	add(`</svg>`)
	return svg.String()
}
