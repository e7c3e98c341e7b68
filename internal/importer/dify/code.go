package dify

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
)

var (
	imported = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))`)
	usesJSON = regexp.MustCompile(`\bjson\.\w+\(`)
	// packages names the package of each module that Dify's sandbox, as it comes or as it is commonly extended, provides.
	packages = map[string]string{
		"requests": "requests", "httpx": "httpx", "jinja2": "jinja2", "numpy": "numpy", "pandas": "pandas", "matplotlib": "matplotlib", "scipy": "scipy",
		"yaml": "pyyaml", "bs4": "beautifulsoup4", "json_repair": "json-repair", "PIL": "pillow", "pytz": "pytz", "dateutil": "python-dateutil", "openpyxl": "openpyxl",
	}
	// assignedToken matches a name that is given a long word with a digit in it.
	assignedToken = regexp.MustCompile(`([\w-]+)["']?\s*[:=]\s*["']([\w.+/=-]{8,}\d[\w.+/=-]{7,})["']`)
	usesNetwork   = regexp.MustCompile(`\b(requests|httpx|urllib\.request|http\.client|socket)\b[. ]|\bfetch\(`)
)

func (c *converter) code(n *node) {
	written, source := n.data.Get("code_language").String(), strings.ReplaceAll(n.data.Get("code").String(), "\r\n", "\n")
	language := map[string]string{"python3": "python", "javascript": "javascript"}[written]
	if language == "" {
		c.unsupported(n, "Code in the language %s cannot be run here.", fault.Quote(written))
		return
	}
	inputs := draft.Fields()
	for _, variable := range n.data.Get("variables").List() {
		inputs.Set(variable.Get("variable").String(), structured(c.read(n, selectorOf(variable.Get("value_selector")))))
	}
	var dependencies []string
	switch {
	case strings.TrimSpace(source) == "":
		n.entry.Differs("The export holds no code for it, so it fails until its source is filled in.")
		if source = "def main(**inputs):\n    raise NotImplementedError(\"the export held no code\")\n"; language != "python" {
			source = "function main(inputs) {\n  throw new Error(\"the export held no code\")\n}\n"
		}
	case language == "python":
		modules := modulesOf(source)
		for _, module := range modules {
			if name := packages[module]; name != "" && !slices.Contains(dependencies, name) {
				dependencies = append(dependencies, name)
			}
		}
		if usesJSON.MatchString(source) && !slices.Contains(modules, "json") {
			source = strings.TrimRight(source, "\n") + "\n\n\nimport json  # Dify imports it for every script.\n"
		}
	}
	for _, match := range assignedToken.FindAllStringSubmatch(source, -1) {
		c.hide(n, match[1], match[2])
	}
	if usesNetwork.MatchString(source) {
		n.entry.Differs("The code seems to use the network, which the sandbox shuts off. Read it, and then set network: true or use an http node.")
	}
	c.work(n, "code", draft.Fields("language", language, "inputs", inputs, "dependencies", dependencies, "source", source))
	for _, name := range n.data.Get("outputs").Keys() {
		n.outputs[name] = output{kind: n.data.Get("outputs", name, "type").String(), key: []string{n.name, "value", name}}
	}
}

// modulesOf returns the top-level modules that Python code imports.
func modulesOf(source string) (modules []string) {
	for _, match := range imported.FindAllStringSubmatch(source, -1) {
		for clause := range strings.SplitSeq(match[1]+match[2], ",") {
			if words := strings.FieldsFunc(clause, func(r rune) bool { return r == '.' || r == ' ' || r == '\t' }); len(words) > 0 {
				modules = append(modules, words[0])
			}
		}
	}
	return modules
}
