package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/fault"
)

// output is a standard stream. It keeps its first error, so that commands need not check each write.
type output struct {
	to io.Writer
	// tame keeps control characters from reaching the stream.
	tame bool

	mu  sync.Mutex
	err error
}

func (o *output) Write(p []byte) (int, error) {
	return len(p), o.print(string(p))
}

func (o *output) printf(format string, args ...any) {
	_ = o.print(fmt.Sprintf(format, args...))
}

func (o *output) print(text string) error {
	if o.tame {
		text = tame(text)
	}
	return o.raw(text)
}

// raw writes text as it is. It is for the CLI's own escape sequences.
func (o *output) raw(text string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil && text != "" {
		_, o.err = io.WriteString(o.to, text)
	}
	return o.err
}

func (o *output) failed() bool {
	return o.raw("") != nil
}

// commanding reports whether a terminal would act on r: move the cursor, begin a sequence or reverse the text.
func commanding(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202D' || r == '\u202E'
}

// tame replaces commanding characters with visible ones, and drops carriage returns.
func tame(text string) string {
	const controlPictures = '\u2400'
	return strings.Map(func(r rune) rune {
		switch {
		case !commanding(r):
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return controlPictures + r
		}
		return utf8.RuneError
	}, text)
}

// oneLine fits text into a table cell or a line of progress.
func oneLine(text string) string {
	const longest = 100
	return fault.Clip(tame(strings.Join(strings.Fields(fault.Clip(text, 10*longest)), " ")), longest)
}

// show prints message under --json, and otherwise calls plain.
func (c *cli) show(message proto.Message, plain func()) error {
	if !c.json {
		plain()
		return nil
	}
	return c.printMessage(message)
}

func (c *cli) printMessage(message proto.Message) error {
	encoded, err := apijson.Marshal(message)
	if err == nil {
		c.printJSON(encoded)
	}
	return err
}

// printJSON prints one line. Commanding characters can stand only in strings, where an escape means the same.
func (c *cli) printJSON(encoded []byte) {
	var line strings.Builder
	line.Grow(len(encoded) + 1)
	for _, r := range string(encoded) {
		if commanding(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	line.WriteByte('\n')
	_ = c.stdout.raw(line.String())
}

// table prints items in columns under a header, whose titles are separated by spaces.
func table[T any](to io.Writer, header string, items []T, cells func(T) []string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.ReplaceAll(header, " ", "\t"))
	for _, item := range items {
		row := cells(item)
		for i := range row {
			row[i] = tame(strings.Join(strings.Fields(row[i]), " "))
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // It writes to memory.
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(to, strings.TrimRight(line, " \n"))
	}
}

func localTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.DateTime)
}

// shortDuration keeps two or three digits of d.
func shortDuration(d time.Duration) string {
	unit := time.Microsecond
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func stateName(state fmt.Stringer) string {
	return strings.ToLower(state.String())
}

// shellWord quotes text for a command that the user is told to type.
func shellWord(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./@", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
