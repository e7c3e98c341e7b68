package cli

import (
	"fmt"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const (
	eraseLine = "\r\x1b[K"
	// A line that wrapped could not be erased, so the terminal is told to cut it instead.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// progress is the status line, which names the steps under way.
type progress struct {
	to *output
	// live is false where the line cannot be redrawn.
	live bool

	active map[string]bool
	// begun holds the steps in the order of their start. The active ones at its end are the innermost.
	begun []string
	done  int
	shown string
}

func (p *progress) track(step *executorv1.Step) {
	if !p.live {
		return
	}
	id := step.GetId()
	switch step.GetState() {
	case executorv1.Step_RUNNING, executorv1.Step_WAITING, executorv1.Step_RETRYING:
		if p.active == nil {
			p.active = map[string]bool{}
		}
		if !p.active[id] {
			p.active[id], p.begun = true, append(p.begun, id)
		}
	case executorv1.Step_SKIPPED:
	default:
		delete(p.active, id)
		p.done++
		for len(p.begun) > 0 && !p.active[p.begun[len(p.begun)-1]] {
			p.begun = p.begun[:len(p.begun)-1]
		}
	}
}

func (p *progress) draw() {
	if len(p.begun) == 0 {
		p.hide()
		return
	}
	var line strings.Builder
	fmt.Fprintf(&line, "… %s", oneLine(p.begun[len(p.begun)-1]))
	if others := len(p.active) - 1; others > 0 {
		fmt.Fprintf(&line, " and %d more", others)
	}
	fmt.Fprintf(&line, "  (%d done)", p.done)
	p.write(line.String())
}

func (p *progress) write(line string) {
	if line != p.shown {
		p.shown = line
		_ = p.to.raw(eraseLine + wrapOff + p.shown + wrapOn)
	}
}

func (p *progress) hide() {
	if p.shown != "" {
		p.shown = ""
		_ = p.to.raw(eraseLine)
	}
}
