package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

//go:embed reference.md
var introduction string

// page is a reference while it is being written.
type page struct {
	strings.Builder
}

func (l language) reference() string {
	catalog, p := l.catalog(), &page{}
	var categories []string
	members := map[string][]*registryv1.NodeKind{}
	for _, kind := range catalog.GetKinds() {
		if members[kind.GetCategory()] == nil {
			categories = append(categories, kind.GetCategory())
		}
		members[kind.GetCategory()] = append(members[kind.GetCategory()], kind)
	}

	var contents []string
	for _, category := range categories {
		var links []string
		for _, kind := range members[category] {
			links = append(links, fmt.Sprintf("[`%s`](#%[1]s)", kind.GetName()))
		}
		contents = append(contents, row(category, strings.Join(links, ", ")))
	}
	p.WriteString(strings.Replace(introduction, "CONTENTS\n", strings.Join(contents, ""), 1))

	p.block("## Fields of every node")
	p.fields(catalog.GetNodeFields())
	for _, category := range categories {
		p.block("## " + category)
		for _, kind := range members[category] {
			p.kind(kind)
		}
	}
	p.block("## Documents")
	p.block("A file holds one or more YAML documents. The field `kind` says what each defines, and is `" + defaultKind + "` if omitted.")
	for _, kind := range catalog.GetDocuments() {
		p.block("### `kind: " + kind.GetName() + "`")
		p.block(kind.GetDescription())
		p.fields(kind.GetFields())
	}
	return p.String()
}

func (p *page) block(text string) {
	if text != "" {
		p.WriteString("\n" + strings.TrimSuffix(text, "\n") + "\n")
	}
}

func (p *page) table(rows []string, headings ...string) {
	if len(rows) > 0 {
		p.block(row(headings...) + strings.Repeat("|---", len(headings)) + "|\n" + strings.Join(rows, ""))
	}
}

func (p *page) kind(kind *registryv1.NodeKind) {
	p.block("### " + code(kind.GetName()))
	p.block(kind.GetDescription())
	if ports := kind.GetPorts(); len(ports) > 0 && !slices.Equal(ports, []string{onlyPort}) {
		p.block("Ports: " + code(kind.GetPorts()...) + ".")
	}
	p.fields(kind.GetFields())
	var keys []string
	for _, key := range kind.GetKeys() {
		keys = append(keys, row(code(key.GetName()), key.GetDescription()))
	}
	p.table(keys, "Key", "Value")
}

func (p *page) fields(fields []*registryv1.CatalogField) {
	p.table(p.fieldRows("", fields), "Field", "Type", "Default", "Description")
}

// fieldRows gives each field a row, followed by those of its own fields. Node kinds share one.
func (p *page) fieldRows(prefix string, fields []*registryv1.CatalogField) []string {
	var rows, kinds []string
	for _, field := range fields {
		name := field.GetName()
		if field.GetKind() != "" {
			kinds = append(kinds, name)
			continue
		}
		rows = append(rows, row(code(prefix+name), typeCell(field), defaultCell(field), withChoices(field.GetDescription(), field.GetChoices())))
		if field.GetList() {
			name += "[]"
		} else if field.GetMap() {
			name += ".NAME"
		}
		rows = append(rows, p.fieldRows(prefix+name+".", field.GetFields())...)
	}
	if len(kinds) > 0 {
		rows = append(rows, row(code(prefix+"KIND"), "object", "", "A node kind with its own fields: "+code(kinds...)+"."))
	}
	return rows
}

func typeCell(field *registryv1.CatalogField) string {
	name := field.GetType()
	if len(field.GetChoices()) > 0 {
		name = "choice"
	}
	return collection(name, field.GetList(), field.GetMap())
}

func collection(name string, isList, isMap bool) string {
	switch {
	case isList:
		return "list of " + name
	case isMap:
		return "map of " + name
	default:
		return name
	}
}

func defaultCell(field *registryv1.CatalogField) string {
	switch text := field.GetDefault(); {
	case field.GetRequired():
		return "required"
	case text == "":
		return ""
	case strings.TrimSpace(text) != text || strings.Contains(text, "\n"):
		return code(strconv.Quote(text))
	default:
		return code(text)
	}
}

// withChoices adds the choices to a description, unless it names them all.
func withChoices(text string, choices []string) string {
	if slices.ContainsFunc(choices, func(c string) bool { return !strings.Contains(text, code(c)) }) {
		return strings.TrimSpace(text + " One of " + code(choices...) + ".")
	}
	return text
}

func row(cells ...string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return line + "\n"
}
