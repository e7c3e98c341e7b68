package langflow

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// jqPath matches the expressions of jq that only select a value.
var jqPath = regexp.MustCompile(`^(\.[A-Za-z_]\w*|\.?\[\d+\])+$`)

func keeping(object, filter string, keys []string) string {
	return fmt.Sprintf(`dict(%s.items() | %s(0, "in", %s) | list)`, object, filter, literal(keys))
}

// comparison is a template's test of a cell against text. It is empty for an unknown operator.
func comparison(operator, cell, text string) string {
	format := map[string]string{
		"equals": "(%s | string) == %s", "not equals": "(%s | string) != %s", "contains": "%[2]s in (%[1]s | string)", "not contains": "%[2]s not in (%[1]s | string)",
		"starts with": "(%s | string).startswith(%s)", "ends with": "(%s | string).endswith(%s)",
		"greater than": "(%s | float) > (%s | float)", "less than": "(%s | float) < (%s | float)",
	}[cmp.Or(operator, "equals")]
	if format == "" {
		return ""
	}
	return fmt.Sprintf(format, cell, text)
}

func (c *component) expression(field string) string { return operand{text: c.text(field)}.expression() }

func dataOperations(c *component) {
	all := c.operands("data")
	object := "(" + all[0].object() + ")"
	switch operation := c.choice("operations", "operation"); operation {
	case "Select Keys":
		if keys := c.texts("select_keys_input"); len(keys) == 1 && keys[0] == "data" {
			c.json("", record, object+`["data"]`)
		} else {
			c.json("", record, keeping(object, "selectattr", keys))
		}
	case "Remove Keys":
		c.entry.Differs("It removes keys at the top level only.")
		c.json("", record, keeping(object, "rejectattr", c.texts("remove_keys_input")))
	case "Rename Keys":
		c.entry.Differs("It renames keys at the top level only.")
		c.json("", record, fmt.Sprintf("{%% set names, out = %s, {} %%}{%% for key, v in %s.items() %%}{%% set _ = out.update({names.get(key, key): v}) %%}{%% endfor %%}{{ out | tojson }}",
			literal(c.pairs("rename_keys_input")), object))
	case "Append or Update":
		c.json("", record, fmt.Sprintf("dict((%s.items() | list) + (%s.items() | list))", object, literal(c.pairs("append_update_data"))))
	case "Combine":
		combineRecords(c, all)
	case "Filter Values":
		filterValues(c, object)
	case "Path Selection":
		selectPath(c, object, c.setting("selected_key").String())
	case "JQ Expression":
		selectPath(c, object, c.setting("query").String())
	default:
		c.unsupported("The operation %q has no counterpart. Write it as a transform or a code node.", operation)
	}
}

// combineRecords gathers the values of a key that several records have in a list.
func combineRecords(c *component, all []operand) {
	c.json("", record, "{% set out = {} %}{% for row in "+concatenated(all)+` %}{% for key, v in row.items() %}
{%- set held = out.get(key) %}
{%- set _ = out.update({key: v if key not in out else (held if held is sequence and held is not string and held is not mapping else [held])
    + (v if v is sequence and v is not string and v is not mapping else [v])}) %}
{%- endfor %}{% endfor %}{{ out | tojson }}`)
}

func concatenated(all []operand) string {
	var rows []string
	for _, o := range all {
		rows = append(rows, o.rows())
	}
	return strings.Join(rows, " + ")
}

func filterValues(c *component, object string) {
	keys, tests := c.texts("filter_key"), []string{"true"}
	for key, v := range c.pairs("filter_values").All() {
		tests = append(tests, comparison(c.choice("operator"), "row["+literal(key)+"]", literal(value.Text(v))))
	}
	if len(keys) != 1 || tests[len(tests)-1] == "" {
		c.unsupported("Filter Values is carried over only with one key and a known operator.")
		return
	}
	rows := c.json("rows", table, mapRows(object+"["+literal(keys[0])+"]", " if "+strings.Join(tests, " and "), "row"))
	c.json("", record, fmt.Sprintf("dict((%s.items() | list) + [(%s, %s)])", object, literal(keys[0]), rows.expression()))
}

func selectPath(c *component, object, query string) {
	if query = strings.TrimSpace(query); !jqPath.MatchString(query) {
		c.unsupported("Of jq, only a path such as .a.b[0] is carried over, which %q is not. Write it as a transform or a code node.", query)
		return
	}
	path := strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	found := object + strings.TrimPrefix(draft.Variable(append([]string{"item"}, path...)...), "item")
	c.json("", record, "{% set found = "+found+` %}{{ (found if found is mapping else {"result": found}) | tojson }}`)
}

func tableOperations(c *component) {
	all := c.operands("df")
	rows, column := "("+all[0].rows()+")", c.setting("column_name").String()
	cell := "row[" + literal(column) + "]"
	with := func(row, name, v string) string {
		return fmt.Sprintf("dict((%s.items() | list) + [(%s, %s)])", row, literal(name), v)
	}
	count := max(0, c.setting("num_rows").Int(5))
	var template string
	switch operation := c.choice("operation"); operation {
	case "":
		template = rows
	case "Head":
		template = fmt.Sprintf("%s[:%d]", rows, count)
	case "Tail":
		template = fmt.Sprintf("(%s | reverse | list)[:%d] | reverse | list", rows, count)
	case "Sort":
		template = fmt.Sprintf("%s | sort(attribute=%s, reverse=%t, case_sensitive=true)", rows, literal(column), c.setting("ascending").String() == "false")
	case "Drop Duplicates":
		template = fmt.Sprintf("%s | unique(attribute=%s, case_sensitive=true) | list", rows, literal(column))
	case "Concatenate":
		template = concatenated(all)
	case "Drop Column":
		template = mapRows(rows, "", keeping("row", "rejectattr", []string{column}))
	case "Select Columns":
		template = mapRows(rows, "", keeping("row", "selectattr", c.texts("columns_to_select")))
	case "Add Column":
		template = mapRows(rows, "", with("row", c.setting("new_column_name").String(), c.expression("new_column_value")))
	case "Rename Column":
		template = mapRows(rows, "", with(keeping("row", "rejectattr", []string{column}), c.setting("new_column_name").String(), cell))
	case "Replace Value":
		template = mapRows(rows, "", with("row", column, c.expression("replacement_value"))+" if "+comparison("equals", cell, c.expression("replace_value"))+" else row")
	case "Filter":
		if strings.HasSuffix(c.choice("filter_operator"), "contains") {
			c.entry.Differs("It looks for its value as text, not as a pattern.")
		}
		if test := comparison(c.choice("filter_operator"), cell, c.expression("filter_value")); test != "" {
			template = mapRows(rows, " if "+test, "row")
		}
	}
	if template == "" {
		c.unsupported("The operation %q has no counterpart. Write it as a transform or a code node.", c.choice("operation"))
		return
	}
	c.json("", table, template)
}

func filterData(c *component) {
	c.json("", record, keeping("("+c.operand("data").object()+")", "selectattr", c.texts("filter_criteria")))
}

func createList(c *component) {
	var rows []value.Value
	for _, text := range c.texts("texts") {
		rows = append(rows, draft.Fields("text", draft.Literal(text)))
	}
	c.value("", table, rows)
}

func parseJSONText(c *component) {
	c.entry.Differs("Text that is not JSON fails the node, and is not repaired.")
	c.shaped(record, c.add("transform", draft.Fields("template", c.subject("json_string").Template(), "parse_json", true)))
}
