package langflow

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

var (
	// formatField matches what Python's str.format treats specially.
	formatField   = regexp.MustCompile(`\{\{|\}\}|\{[^{}\n]+\}`)
	mustacheField = regexp.MustCompile(`\{\{\s*[\pL_][\pL\pN_]*\s*\}\}`)
	// rowField splits a field of str.format into its name, its indexes, and its conversion and format.
	rowField = regexp.MustCompile(`^([^\[!:]+)((?:\[[^\]]+\])*)([!:].*)?$`)
)

// fill splits a pattern at its fields. The function gives what stands for one, and reports false to keep it as typed.
func fill(pattern string, syntax *regexp.Regexp, field func(name string) (draft.Text, bool)) (text draft.Text) {
	from := 0
	for _, at := range syntax.FindAllStringIndex(pattern, -1) {
		found := pattern[at[0]:at[1]]
		part := draft.Literal(found)
		if found == "{{" || found == "}}" {
			part = draft.Literal(found[:1])
		} else if filled, is := field(strings.TrimSpace(strings.Trim(found, "{}"))); is {
			part = filled
		}
		text, from = append(append(text, draft.Literal(pattern[from:at[0]])...), part...), at[1]
	}
	return append(text, draft.Literal(pattern[from:])...)
}

func prompt(c *component) {
	syntax, values := formatField, map[string]draft.Text{}
	if c.setting("use_double_brackets").Bool() || c.choice("mode") == "mustache" {
		syntax = mustacheField
	}
	c.value("", message, fill(c.setting("template").String(), syntax, func(name string) (draft.Text, bool) {
		if c.Overgrown() {
			return nil, false
		}
		if name == "code" || name == "template" || !c.field(name).IsObject() && !c.wired(name) {
			c.entry.Differs("It has no field %q, so that stays as typed.", name)
			return nil, false
		}
		if _, known := values[name]; !known {
			if c.call != nil && !c.wired(name) && c.typed(name).Empty() {
				values[name] = c.argument(name)
			} else {
				values[name] = c.text(name)
			}
		}
		typed, _ := values[name].Constant()
		return values[name], c.MayCopy(len(typed))
	}))
}

// rowTemplate translates a pattern of str.format into a template on the variable row.
func (c *component) rowTemplate(pattern string) string {
	var out, pending strings.Builder
	for _, part := range fill(pattern, formatField, func(name string) (draft.Text, bool) { return draft.Ref(name), rowField.MatchString(name) }) {
		if pending.WriteString(part.Literal); part.Key == nil {
			continue
		}
		match := rowField.FindStringSubmatch(part.Key[0])
		path := strings.FieldsFunc(match[2], func(r rune) bool { return r == '[' || r == ']' })
		cell := "row[" + draft.Quote(match[1]) + "]" + strings.TrimPrefix(draft.Variable(append([]string{"item"}, path...)...), "item")
		switch {
		case match[1] == "data" && cell == `row["data"]`:
			cell = `row.get("data", row)`
		case match[3] != "":
			cell = draft.Quote("{"+match[3]+"}") + ".format(" + cell + ")"
		}
		out.WriteString(draft.EscapeTemplate(pending.String()) + "{{ " + cell + " }}")
		pending.Reset()
	}
	out.WriteString(draft.EscapeTemplate(pending.String()))
	return out.String() + map[bool]string{true: `{{ "" }}`}[strings.HasSuffix(pattern, "\n")]
}

func parser(c *component) {
	o := c.operand(c.named("input_data", "data", "df"))
	if c.choice("mode") == "Stringify" || c.setting("stringify").Bool() {
		if o.shape == message {
			c.value("", message, o.text)
			return
		}
		c.entry.Differs("It writes records and tables as JSON, not as Markdown.")
		c.template("", "{{ "+o.expression()+" | tojson(indent=2) }}")
		return
	}
	separator := "\n"
	if c.field("sep").IsObject() {
		separator = c.setting("sep").String()
	}
	parsed := c.template("", eachRow(o, c.rowTemplate(cmp.Or(c.setting("pattern", "template").String(), "{text}")), separator))
	if c.uses("data_list") {
		c.give(c.json("rows", table, o.rows()), "data_list")
		c.give(parsed)
	}
}

func combineText(c *component) {
	c.value("", message, draft.Join(c.text("text1"), c.text("delimiter"), c.text("text2")))
}

var escapes = strings.NewReplacer(`\n`, "\n", "/n", "\n", `\t`, "\t", "/t", "\t")

func splitText(c *component) {
	o := c.operand(c.named("data_inputs", "data_input"))
	source := o.text
	if o.shape != message {
		source = c.json("texts", table, fmt.Sprintf(`%s | map(attribute=%s) | list`, o.rows(), draft.Quote(cmp.Or(c.setting("text_key").String(), "text")))).text
	}
	size := max(1, c.setting("chunk_size").Int(1000))
	c.entry.Differs("No chunk is longer than its size, even where the separator is absent, and chunks keep only their text.")
	chunks := c.add("split_text", draft.Fields("text", source, "chunk_size", size, "overlap", min(max(0, c.setting("chunk_overlap").Int(200)), size-1),
		"separator", escapes.Replace(c.setting("separator").String())))
	if c.call == nil {
		c.json("rows", table, mapRows(chunks.expression(), "", `{"text": row}`))
	}
}

func typeConverter(c *component) {
	o := c.operand(c.named("input_data", "message", "data_list"))
	wanted := map[string]string{"MessagetoData": "Data", "MessageToData": "Data", "DataToDataFrame": "DataFrame"}[c.kind]
	if c.setting("auto_parse").Bool() {
		c.entry.Differs("It does not look for JSON or CSV in text.")
	}
	switch cmp.Or(wanted, c.choice("output_type")) {
	case "Data", "JSON":
		c.json("", record, o.object())
	case "DataFrame", "Table":
		c.json("", table, o.rows())
	default:
		c.value("", message, c.asText(o).text)
	}
}

func regexExtractor(c *component) {
	const source = "import re\n\n\ndef main(pattern, text):\n    return [{\"match\": match} for match in re.findall(pattern, text) if match]\n"
	c.entry.Note("It runs in the sandbox, so that the pattern is Python's.")
	matches := c.shaped(table, c.add("code", draft.Fields("source", source, "inputs",
		draft.Fields().Set("pattern", c.text("pattern").Field()).Set("text", c.text("input_text").Field()))))
	if c.uses("text") {
		c.give(c.template("text", "{{ "+matches.expression()+` | map(attribute="match") | join("\n") or "No matches found" }}`), "text")
		c.give(matches)
	}
}
