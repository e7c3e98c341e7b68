package dify

import (
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

var directive = regexp.MustCompile(`%-?.`)

// strftime is the expression that formats the time of the current_time node n.
func strftime(n *node, format string) string {
	date, clock, day := draft.Variable(n.name, "date"), draft.Variable(n.name, "time"), draft.Variable(n.name, "weekday")
	month := `"January February March April May June July August September October November December".split()[` + date + "[5:7] | int - 1]"
	known := map[string]string{
		"%Y": date + "[:4]", "%y": date + "[2:4]", "%m": date + "[5:7]", "%d": date + "[8:]", "%F": date, "%B": month, "%b": month + "[:3]",
		"%H": clock + "[:2]", "%M": clock + "[3:5]", "%S": clock + "[6:]", "%T": clock, "%A": day, "%a": day + "[:3]", "%s": draft.Variable(n.name, "unix"), "%%": `"%"`,
		"%I": `"%02d" | format((` + clock + "[:2] | int + 11) % 12 + 1)", "%p": `("AM" if ` + clock + `[:2] < "12" else "PM")`,
	}
	format = strings.NewReplacer("%%", "%%", "%Y-%m-%d", "%F", "%H:%M:%S", "%T").Replace(format)
	parts, end := []string{`""`}, 0
	for _, match := range directive.FindAllStringIndex(format, -1) {
		found := format[match[0]:match[1]]
		if known[found] == "" {
			n.entry.Differs("%s in the format stays as it is.", found)
			continue
		}
		if match[0] > end {
			parts = append(parts, draft.Quote(format[end:match[0]]))
		}
		parts, end = append(parts, known[found]), match[1]
	}
	if end < len(format) {
		parts = append(parts, draft.Quote(format[end:]))
	}
	if len(parts) > 2 {
		parts = parts[1:]
	}
	return strings.Join(parts, " ~ ")
}
