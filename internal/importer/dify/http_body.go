package dify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// bareMark starts the string that stands for a placeholder which is outside the strings of a JSON text.
const bareMark = "\uE000"

var jsonString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|` + placeholder.String())

// body adds a request's body to its fields, or says why it cannot.
func (c *converter) body(n *node, fields, headers *value.Object) (problem string) {
	kind, data := n.data.Get("body", "type").String(), n.data.Get("body", "data")
	text, pairs := data.String(), pairsOf(data.String())
	for _, item := range data.List() {
		if item.Get("type").String() == kindFile && kind == "form-data" {
			kind = "binary"
		}
		if text = item.Get("value").String(); item.Get("key").String() != "" {
			pairs = append(pairs, pair{item.Get("key").String(), text})
		}
	}
	switch kind {
	case "binary":
		return "It uploads a file, which an http node cannot."
	case "raw-text":
		fields.Set("body", c.text(n, text).Field())
	case "form-data", "x-www-form-urlencoded":
		if fields.Set("form", c.formOf(n, pairs)); kind == "form-data" {
			fields.Set("multipart", true)
		}
	case "json":
		if strings.TrimSpace(text) == "" {
			break
		}
		parsed, err := value.Parse([]byte(jsonString.ReplaceAllStringFunc(text, strictJSON)))
		if err != nil {
			n.entry.Differs("Its body is not JSON until its values are in place, so they are pasted in as text, unescaped.")
			fields.Set("body", c.text(n, text).Field())
			if !slices.ContainsFunc(headers.Keys(), isContentType) {
				headers.Set("Content-Type", "application/json")
			}
			break
		}
		fields.Set("json", c.jsonBody(n, "", parsed))
	}
	return ""
}

func isContentType(name string) bool { return strings.EqualFold(name, "Content-Type") }

// strictJSON makes a JSON string of a bare placeholder, or of a string with line breaks, which Dify accepts.
func strictJSON(token string) string {
	if token[0] != '"' {
		return strconv.Quote(bareMark + token)
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(token)
}

// jsonBody translates a JSON body. Dify pastes values into its text; here a quote in one cannot break out of its string.
func (c *converter) jsonBody(n *node, name string, v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		bare, isBare := strings.CutPrefix(v, bareMark)
		s := whole(bare)
		if !isBare || len(s) < 2 {
			c.hide(n, name, v)
			return c.onlyText(n, v)
		}
		if zero(c.kindOf(s).kind) != "" {
			return structured(c.read(n, s))
		}
		return c.compute(n, s[1], "{% set v = "+c.expression(n, s)+" | default(none) %}{{ v if v is string else v | tojson }}").Field()
	case []value.Value:
		items := make([]value.Value, len(v))
		for i, item := range v {
			items[i] = c.jsonBody(n, name, item)
		}
		return items
	case *value.Object:
		fields := draft.Fields()
		for key, item := range v.All() {
			if placeholder.MatchString(key) {
				n.entry.Differs("The key %s of its body is sent as it stands.", fault.Quote(key))
			}
			fields.Set(key, c.jsonBody(n, key, item))
		}
		return fields
	}
	return v
}

// formOf translates parameters or form fields. A name that is repeated gets a list.
func (c *converter) formOf(n *node, pairs []pair) *value.Object {
	form := draft.Fields()
	for _, p := range pairs {
		c.hide(n, p.name, p.text)
		if placeholder.MatchString(p.name) {
			n.entry.Differs("The name of the parameter %s is sent as it stands.", fault.Quote(p.name))
		}
		var v value.Value = c.onlyText(n, p.text)
		if earlier, repeated := form.Get(p.name); repeated {
			items, isList := earlier.([]value.Value)
			if !isList {
				items = []value.Value{earlier}
			}
			items = append(items, v)
			v = items
		}
		form.Set(p.name, v)
	}
	return form
}

// onlyText writes a text for a structured field, where a reference alone would keep its type or be null.
func (c *converter) onlyText(n *node, source string) string {
	s := whole(source)
	if known := c.kindOf(s); !known.optional && zero(known.kind) == "" {
		return c.text(n, source).Field()
	}
	return c.render(n, s[1], "{% set v = "+c.expression(n, s)+` %}{{ v if v is string else "" if v is undefined or v is none else v | tojson }}`).Field()
}
