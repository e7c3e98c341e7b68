package kinds

import (
	"bytes"
	"mime/multipart"
	"net/url"

	"github.com/headrace-dev/headrace/internal/value"
)

// encodeForm returns a request's body and its Content-Type.
func encodeForm(form *value.Object, inParts bool) (body []byte, contentType []string) {
	fields := url.Values{}
	for name, v := range form.All() {
		items, isList := v.([]value.Value)
		if !isList {
			items = []value.Value{v}
		}
		for _, item := range items {
			fields.Add(name, value.Text(item))
		}
	}
	if !inParts {
		return []byte(fields.Encode()), []string{"application/x-www-form-urlencoded"}
	}
	var buffer bytes.Buffer
	parts := multipart.NewWriter(&buffer)
	for _, name := range form.Keys() {
		for _, text := range fields[name] {
			_ = parts.WriteField(name, text) // A buffer takes every write.
		}
	}
	_ = parts.Close()
	return buffer.Bytes(), []string{parts.FormDataContentType()}
}
