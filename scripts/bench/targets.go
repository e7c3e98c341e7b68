package main

import (
	"fmt"
	"strconv"
)

// target is a figure beside the bound that the project has set for it.
type target struct {
	name, unit    string
	figure, bound float64
	// floor says that the bound is the least allowed, not the most.
	floor bool
}

// atLeast and atMost note a target for the last table. The unit follows the number, as "x" or " MB".
func (l *lab) atLeast(name string, figure, bound float64, unit string) {
	l.targets = append(l.targets, target{name, unit, figure, bound, true})
}

func (l *lab) atMost(name string, figure, bound float64, unit string) {
	l.targets = append(l.targets, target{name, unit, figure, bound, false})
}

func (t target) met() bool {
	return t.figure == t.bound || t.figure > t.bound == t.floor
}

// significant rounds to three digits, and writes no exponent.
func significant(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (l *lab) printTargets() {
	if len(l.targets) == 0 {
		return
	}
	fmt.Print("\n## targets\n\n")
	printHeader("Target", "Bound", "Measured", "")
	for _, t := range l.targets {
		bound, verdict := "at most ", "**missed**"
		if t.floor {
			bound = "at least "
		}
		if t.met() {
			verdict = "met"
		}
		printRow(t.name, bound+significant(t.bound)+t.unit, significant(t.figure)+t.unit, verdict)
	}
}
