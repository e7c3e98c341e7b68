package load

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

// readJSON reads one value or many. Each scalar becomes a line such as
// "customer.name: Ada", and each record a paragraph.
func readJSON(text string) (*Document, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out strings.Builder
	var keys []string // the current key of each open object
	for written := 0; out.Len() <= maxText; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return &Document{Text: strings.TrimSpace(out.String())}, nil
		}
		if err != nil {
			offset := decoder.InputOffset()
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset, err = syntax.ByteOffset, syntax.Err
			}
			return nil, fault.Invalid(docfile.Corrupt, "line %d is not valid JSON: %v", 1+strings.Count(text[:min(int(offset), len(text))], "\n"), err)
		}
		parent, count := decoder.StackIndex(decoder.StackDepth())
		switch kind := token.Kind(); {
		case kind == '{':
			keys = append(keys, "")
		case kind == '}':
			if keys = keys[:len(keys)-1]; parent != '{' && out.Len() > written {
				out.WriteString("\n")
				written = out.Len()
			}
		case kind == '[', kind == ']':
		case parent == '{' && count%2 == 1:
			keys[len(keys)-1] = token.String()
		case len(keys) > 0:
			out.WriteString(strings.Join(keys, ".") + ": ")
			fallthrough
		default:
			out.WriteString(strings.ReplaceAll(token.String(), "\x00", "") + "\n")
		}
	}
	return nil, tooMuchText()
}
