package triggers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/signature"
)

// eventKeys returns what a trigger's input may read of a request or a message. The headers' names are in lower case.
func (t *trigger) eventKeys(headers map[string]string, data []byte, at time.Time) (*value.Object, error) {
	lim := t.runner.Limits.Values()
	body, err := readBody(headers["content-type"], data, lim)
	// GitHub's form has the event as JSON in one field.
	if payload, ok := value.Field(body, "payload").(string); ok && t.spec.GetWebhook().GetScheme() == signature.GitHub && bytes.HasPrefix(data, []byte("payload=")) {
		body, err = lim.Parse([]byte(payload))
	}
	if err != nil {
		return nil, fault.Invalid("INVALID_BODY", "the body cannot be read: %v", err)
	}
	shown := value.NewObject(len(headers))
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !strings.Contains(name, "signature") && !strings.Contains(name, "authorization") && name != "cookie" {
			shown.Set(name, headers[name])
		}
	}
	return value.NewObject(4).Set("body", body).Set("headers", shown).Set("time", at.UTC().Format(time.RFC3339)), nil
}

// readBody reads JSON, a form or text. An empty body is null.
func readBody(contentType string, data []byte, lim value.Limits) (value.Value, error) {
	kind, params, _ := mime.ParseMediaType(contentType) // One that is malformed counts as none.
	if kind == "multipart/form-data" {
		return readParts(multipart.NewReader(bytes.NewReader(data), params["boundary"]), lim)
	}
	decode := decoder(params["charset"])
	text, err := decode(string(data))
	if text = strings.TrimPrefix(text, "\uFEFF"); err != nil || text == "" {
		return nil, err
	}
	if strings.HasPrefix(kind, "text/") && kind != "text/json" {
		return text, nil
	}
	parsed, err := lim.Parse([]byte(text))
	switch {
	// Whatever else is JSON counts as JSON, since curl -d labels it as a form, and NATS messages seldom have a label.
	case err == nil || strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json"):
		return parsed, err
	case kind == "application/x-www-form-urlencoded":
		return readForm(strings.TrimPrefix(string(data), "\uFEFF"), decode, lim)
	default:
		return text, nil
	}
}

// decoder returns what turns text in a charset into UTF-8. An unknown charset counts as UTF-8.
func decoder(charset string) func(string) (string, error) {
	if known, err := htmlindex.Get(charset); err == nil {
		if name, _ := htmlindex.Name(known); name != "utf-8" {
			return known.NewDecoder().String
		}
	}
	return func(text string) (string, error) {
		if !utf8.ValidString(text) {
			return "", errors.New("it is not text in UTF-8, and Content-Type names no other charset")
		}
		return text, nil
	}
}

// readForm takes the bytes as they came, since a field may have some escaped and others not.
func readForm(text string, decode func(string) (string, error), lim value.Limits) (value.Value, error) {
	form := value.NewObject(0)
	for pair := range strings.FieldsFuncSeq(strings.TrimRight(text, "\r\n"), func(r rune) bool { return r == '&' }) {
		var halves [2]string
		halves[0], halves[1], _ = strings.Cut(pair, "=")
		for i, half := range halves {
			plain, err := url.QueryUnescape(half)
			if err == nil {
				plain, err = decode(plain)
			}
			if halves[i] = plain; err != nil {
				return nil, err
			}
		}
		if err := addField(form, halves[0], halves[1], lim); err != nil {
			return nil, err
		}
	}
	return form, nil
}

func readParts(parts *multipart.Reader, lim value.Limits) (value.Value, error) {
	form := value.NewObject(0)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives an error that wraps io.EOF.
			return form, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(part)
		if err == nil && (!utf8.Valid(data) || !utf8.ValidString(part.FormName())) {
			err = fmt.Errorf("the field %s is not text in UTF-8", fault.Quote(part.FormName()))
		}
		if err == nil {
			err = addField(form, part.FormName(), string(data), lim)
		}
		if err != nil {
			return nil, err
		}
	}
}

// addField makes a list of a field that is repeated.
func addField(form *value.Object, name, text string, lim value.Limits) error {
	switch earlier := value.Field(form, name).(type) {
	case string:
		form.Set(name, []value.Value{earlier, text})
	case []value.Value:
		if lim.ListItems > 0 && len(earlier) >= lim.ListItems {
			return fmt.Errorf("the field %s is repeated more than %d times", fault.Quote(name), lim.ListItems)
		}
		form.Set(name, append(earlier, text))
	default:
		form.Set(name, text)
	}
	return nil
}
