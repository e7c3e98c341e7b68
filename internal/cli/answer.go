package cli

import (
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// answer puts a run's output on standard output, as early as is safe. A person can be
// told that text is void, so a terminal also gets provisional text; a pipe does not.
type answer struct {
	to       *output
	terminal bool
	// held is the text that has not been written, by step.
	held map[string][]byte
	// step wrote the text in written.
	step    string
	written strings.Builder
	// void is set once a restart has taken back text that is already in a pipe.
	void    bool
	midLine bool
}

func newAnswer(to *output, terminal bool) *answer {
	return &answer{to: to, terminal: terminal, held: map[string][]byte{}}
}

func (a *answer) begun() bool { return a.written.Len() > 0 }

// add takes a piece of text and returns what may be written now, which with hold is nothing.
func (a *answer) add(piece *executorv1.Text, hold bool) string {
	step := piece.GetStep()
	text := append(a.held[step], piece.GetText()...) //nolint:gocritic // It is stored below, or used up.
	if hold || a.void || !piece.GetAnswer() || piece.GetProvisional() && !a.terminal || a.begun() && a.step != step {
		a.held[step] = text
		return ""
	}
	a.step = step
	delete(a.held, step)
	return string(text)
}

func (a *answer) write(text string) {
	if text != "" {
		a.written.WriteString(text)
		a.midLine = !strings.HasSuffix(text, "\n")
		_ = a.to.print(text)
	}
}

// restart drops a step's text, and reports whether the terminal shows some of it.
func (a *answer) restart(of *executorv1.Text) bool {
	delete(a.held, of.GetStep())
	if !a.begun() || a.step != of.GetStep() {
		return false
	}
	if a.terminal {
		a.written.Reset()
	} else {
		a.void = true
	}
	return a.terminal
}

// breakLine ends the terminal's line, if the text so far stops in the middle of one.
func (a *answer) breakLine() {
	if a.terminal && a.midLine {
		a.midLine = false
		_ = a.to.print("\n")
	}
}

// finish writes the rest of the run's output and ends its line. It reports false if a pipe holds other text.
func (a *answer) finish(whole string) bool {
	rest, continues := strings.CutPrefix(whole, a.written.String())
	if !continues {
		if !a.terminal {
			return false
		}
		a.breakLine()
	}
	if a.write(rest); a.midLine {
		a.write("\n")
	}
	return true
}
