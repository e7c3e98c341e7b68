package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// commands are timed whole, with the start of the process.
func (s site) commands() []sized {
	return []sized{
		{"`headrace validate`, nodes", 100, s.onFiles(func(nodes int) (string, string) { return longChain(nodes).flow, "" }, "", "validate")},
		{"`headrace flows graph`, nodes", 100, s.onFiles(func(nodes int) (string, string) { return wideFan(nodes).flow, "" }, "flowchart TD", "flows", "graph")},
		{"`headrace flows diff`, nodes, a third of them changed", 100, s.diff},
		{"`headrace test`, nodes, one test", 100, s.onFiles(func(nodes int) (string, string) { return testsOf(longChain(nodes), 1) }, "1 passed", "test")},
		{"`headrace test`, tests of 100 nodes", 20, s.onFiles(func(tests int) (string, string) { return testsOf(longChain(100), tests) }, "0 passed", "test")},
		{"`headrace import`, nodes of a Dify export", 100, s.onFiles(func(nodes int) (string, string) { return difyExport(nodes), "" }, "| trim", "import")},
	}
}

// onFiles times a command on a file, which may have tests beside it.
func (s site) onFiles(files func(size int) (file, tests string), want string, args ...string) func(int) (float64, error) {
	return func(size int) (float64, error) {
		dir := s.folder()
		file, tests := files(size)
		path := filepath.Join(dir, "flow.yaml")
		if err := errors.Join(os.WriteFile(path, []byte(file), 0o600), os.WriteFile(filepath.Join(dir, "flow.test.yaml"), []byte(tests), 0o600)); err != nil {
			return 0, err
		}
		return stopwatch(func() error {
			return s.command(s.ctx, []string{"HEADRACE_DATA_DIR=" + dir}, "", want, append(args, path)...)
		})
	}
}

func testsOf(w workload, count int) (flow, tests string) {
	return w.flow, "tests:\n" + joinEach(count, "", func(i int) string {
		return fmt.Sprintf("- {name: test %d, input: %s, expect: {output: %s}}\n", i, w.input, w.want)
	})
}

func (s site) diff(nodes int) (float64, error) {
	w := longChain(nodes)
	if err := errors.Join(s.publish(w.flow), s.publish(strings.ReplaceAll(w.flow, "upper", "lower"))); err != nil {
		return 0, err
	}
	return stopwatch(func() error { return s.command(s.ctx, s.environment(), "", "lower", "flows", "diff", w.name) })
}

// difyExport is a workflow in which each template reads the node before it and one that lies far back.
func difyExport(nodes int) string {
	last := nodes - 2
	steps := joinEach(last, "", func(i int) string {
		return fmt.Sprintf("    - {id: n%d, data: {title: Step %[1]d, type: template-transform, template: '{{ a | trim }} {{ b | length }}', "+
			"variables: [{variable: a, value_selector: [n%d, output]}, {variable: b, value_selector: [n%d, output]}]}}\n", i+1, i, i/2)
	})
	edges := joinEach(last+1, "", func(i int) string { return fmt.Sprintf("    - {source: n%d, target: n%d}\n", i, i+1) })
	return "kind: app\nversion: 0.1.5\napp: {name: large, mode: workflow}\nworkflow:\n  graph:\n    nodes:\n" +
		"    - {id: n0, data: {title: Start, type: start, variables: [{variable: output, label: Text, type: paragraph, required: true}]}}\n" + steps +
		fmt.Sprintf("    - {id: n%d, data: {title: End, type: end, outputs: [{variable: text, value_selector: [n%d, output]}]}}\n", last+1, last) +
		"    edges:\n" + edges
}
