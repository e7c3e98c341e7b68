package query

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

// firstWord reads past comments as one database does. It is empty where no statement can begin.
func firstWord(dialect, text string) string {
	for {
		text = strings.TrimLeft(text, " \t\r\n\f(\uFEFF")
		switch {
		case dialect == "mysql" && executable.MatchString(text):
			text = text[len(executable.FindString(text)):]
		case strings.HasPrefix(text, "--") && (dialect != "mysql" || len(text) > 2 && text[2] <= ' '), dialect == "mysql" && strings.HasPrefix(text, "#"):
			text = text[strings.IndexAny(text+"\n", map[bool]string{true: "\r\n", false: "\n"}[dialect == "postgres"]):]
		case strings.HasPrefix(text, "/*"):
			text = text[2:]
			for depth := 1; depth > 0 && text != ""; {
				switch {
				case strings.HasPrefix(text, "*/"):
					depth, text = depth-1, text[2:]
				case strings.HasPrefix(text, "/*") && dialect == "postgres":
					depth, text = depth+1, text[2:]
				default:
					text = text[1:]
				}
			}
		default:
			return strings.ToLower(keyword.FindString(text))
		}
	}
}

var (
	executable = regexp.MustCompile(`^/\*M?!\d*`)
	keyword    = regexp.MustCompile(`^[A-Za-z]+\b`)
)

func FuzzOnlyAQueryReachesADatabaseThatIsReadOnly(f *testing.F) {
	for _, statement := range []string{
		"-- why\r\n/* how **/ (SELECT 1)", "/* /* */ select */ COPY t TO 'f'", "/*! SET GLOBAL x = 1 */ select", "/*M! DO */ select", "--\rSET x = 1\nselect", "--\rselect\nset x = 1", "\uFEFFwith",
	} {
		f.Add(statement)
	}
	f.Fuzz(func(t *testing.T, statement string) {
		db := &Database{run: func(context.Context, Request) (*Result, error) { return &Result{}, nil }}
		if _, err := db.Run(t.Context(), Request{Statement: statement}); err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		for _, dialect := range []string{"postgres", "mysql", "sqlite"} {
			// (?i) also takes ſ for s, and ſhow is no statement anywhere.
			if word := firstWord(dialect, statement); word != "" && !strings.Contains(statement, "ſ") && !slices.Contains(strings.Fields("select with values table show explain describe desc pragma"), word) {
				t.Fatalf("%q passes, and to %s it begins with %s", statement, dialect, word)
			}
		}
	})
}

func FuzzAnyTableLoads(f *testing.F) {
	f.Add("zip;sum;day\n00742;1.234,50 €;31.01.2024\n10115;(0,25 €);3 Feb 2024\nTotal;1.234,25 €;\n")
	f.Add("a,A,,\"x\"\"\"\n-,kg,%,\n1,２,NA,12E3\n+4,5%,1'000,1/2/24 10:00\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "SQLite") {
			return
		}
		fuzzing.Bounded(t, len(text))
		if db, err := Load(t.Context(), []File{{"t.csv", []byte(text)}}, Spelling{}); err != nil {
			fuzzing.Refusal(t, err)
		} else if !utf8.ValidString(strings.Join(db.Notes, "\n")) {
			t.Fatalf("no model can be sent the notes %q", db.Notes)
		}
	})
}
