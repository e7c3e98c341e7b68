package mcpclient

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// mostFiles bounds the files that one result leaves in a workspace.
const mostFiles = 32

// Result is what a tool gave.
type Result struct {
	// Value is the structured content, or else Text.
	Value value.Value
	// Text holds all of the result that a model can read.
	Text    string
	Content []value.Value
}

// Read makes sense of what Call returned. Binary content goes to save, which returns a file's id.
// A result that the tool marked as an error becomes the fault MCP_TOOL_ERROR.
func Read(tool string, written value.Value, save func(mediaType string, data []byte) (string, error)) (Result, error) {
	blocks, _ := at(written, "content").([]value.Value)
	result, failed, files := Result{Value: at(written, "structuredContent"), Content: []value.Value{}}, at(written, "isError") == true, 0
	var lines []string
	for _, block := range blocks {
		kind, body := text(block, "type"), block
		if kind == "resource" {
			body = at(block, "resource")
		}
		switch encoded := cmp.Or(text(body, "data"), text(body, "blob")); {
		case kind == "resource_link":
			lines = append(lines, fmt.Sprintf("[link: %s %s]", text(body, "name"), text(body, "uri")))
		case encoded == "":
			lines = append(lines, text(body, "text"))
		case failed:
		default:
			data, err := base64.StdEncoding.DecodeString(encoded)
			if files++; err != nil || files > mostFiles {
				return Result{}, fault.Refused(reasonError, "the tool %s gave data that is not base64, or more than %d files", fault.Quote(tool), mostFiles)
			}
			mediaType := cmp.Or(text(body, "mimeType"), "application/octet-stream")
			id, err := save(mediaType, data)
			if err != nil {
				return Result{}, err
			}
			block = value.NewObject(3).Set("type", kind).Set("mimeType", mediaType).Set("file_id", id)
			lines = append(lines, fmt.Sprintf("[%s, %d bytes, saved as the file %s]", mediaType, len(data), id))
		}
		result.Content = append(result.Content, block)
	}
	if result.Text = strings.Join(lines, "\n"); result.Value == nil {
		result.Value = result.Text
	} else if len(lines) == 0 || !says(fault.Clip(result.Text, 64<<10), result.Value) {
		result.Text = strings.Join(append(lines, value.Text(result.Value)), "\n")
	}
	if failed {
		return Result{}, fault.Refused("MCP_TOOL_ERROR", "the tool %s failed: %s", fault.Quote(tool), result.Text)
	}
	return result, nil
}

// says reports whether text holds every plain value in v, as it does if the server repeated its structured content there.
func says(text string, v value.Value) bool {
	switch v := v.(type) {
	case nil:
		return true
	case []value.Value:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !says(text, item) })
	case *value.Object:
		for _, item := range v.All() {
			if !says(text, item) {
				return false
			}
		}
		return true
	default:
		return strings.Contains(text, value.Text(v)) || strings.Contains(text, string(value.JSON(v)))
	}
}

func at(object value.Value, name string) value.Value {
	v, _ := value.Lookup(object, []string{name})
	return v
}

func text(object value.Value, name string) string {
	s, _ := at(object, name).(string)
	return s
}
