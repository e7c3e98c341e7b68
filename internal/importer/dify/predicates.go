package dify

import (
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// byTemplate returns the clause for a test that no operator makes.
func (c *converter) byTemplate(n *node, test string) *value.Object {
	key, _ := c.render(n, "test", "{{ true if "+test+" else false }}").Key()
	return draft.Fields("key", key, "operator", "is_true")
}

// filesTest tests a list of files. A negative condition must hold for each file, and another for one.
func (c *converter) filesTest(n *node, files string, of draft.Any) string {
	var tests []string
	for _, condition := range of.Get("conditions").List() {
		operator := operatorOf(condition)
		test := c.test(n, attribute(n, "file", condition.Get("key").String()), operator, condition.Get("value"))
		wanted := `"True" in `
		if strings.Contains(operator, "not") {
			wanted = `"False" not in `
		}
		tests = append(tests, wanted+textual(c.render(n, "files", "{% for file in "+files+" or [] %}{{ true if "+test+" else false }} {% endfor %}")))
	}
	if of.Get("logical_operator").String() == "or" {
		return strings.Join(tests, " or ")
	}
	return strings.Join(tests, " and ")
}

// attribute is the expression for one of Dify's attributes of a file.
func attribute(n *node, file, name string) string {
	switch name {
	case "":
		return file
	case "name", "size":
		return file + "." + name
	case "mime_type":
		return file + ".media_type"
	case "extension":
		return `("." ~ ` + file + `.name.rpartition(".")[2])`
	case "type":
		return "(" + file + `.media_type[:5] if ` + file + `.media_type[:5] in ["image", "audio", "video"] else "document")`
	}
	n.entry.Differs("A file has no %s here, so that reads as empty.", fault.Quote(name))
	return `""`
}

// test writes one comparison as an expression of a template.
func (c *converter) test(n *node, subject, operator string, with draft.Any) string {
	text := with.String()
	if strings.Contains(subject, "rpartition") && operator != "contains" && operator != "end with" && text != "" && text[0] != '.' {
		text = "." + text
	}
	other := textual(c.text(n, text))
	if with.IsList() {
		var items []string
		for _, item := range with.List() {
			items = append(items, draft.Quote(item.String()))
		}
		other = "[" + strings.Join(items, ", ") + "]"
	} else if truth, is := with.Value.(bool); is {
		other = strconv.FormatBool(truth)
	}
	if symbol := numberOperators[operator][1]; symbol != "" {
		return subject + " " + symbol + " " + other + " | float"
	}
	test, known := map[string]string{
		"contains": other + " in " + subject, "not contains": other + " not in " + subject, "in": subject + " in " + other, "not in": subject + " not in " + other,
		"start with": subject + ".startswith(" + other + ")", "end with": subject + ".endswith(" + other + ")",
		"is": subject + " == " + other, "is not": subject + " != " + other, "empty": "not " + subject, "not empty": subject, "exists": subject, "not exists": "not " + subject,
	}[operator]
	if !known {
		c.helper(n, "comparison", draft.KindUnsupported, n.entry.Unsupported("The comparison %s has no equal here.", fault.Quote(operator)))
		return "false"
	}
	return test
}
