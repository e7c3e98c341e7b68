package flow_test

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow"
)

func TestMCPFaults(t *testing.T) {
	const url = `url: "https://mcp.example/mcp"`
	for fields, word := range map[string]string{
		`mcp: {}`:                 "url or a connection",
		`mcp: {url: mcp.example}`: "must start with",
		`mcp: {` + url + `, operation: call_tool}`:           "name of a tool",
		`mcp: {` + url + `, tool: a, tools: [b]}`:            "keep one",
		`mcp: {` + url + `, prefix: a_}`:                     "among an agent's tools",
		`agent: {tools: [{mcp: {` + url + `, prefix: a.}}]}`: "a prefix is",
		`agent: {tools: [{mcp: {` + url + `, tools: [a]}}], skills: [{name: s, description: d, enables_tools: [b]}]}`: `no tool "b"`,
	} {
		wantFaults(t, one(fields), word)
	}
}

func TestCallableNames(t *testing.T) {
	for name, want := range map[string]string{"get-sum": "get-sum", "docs.search": "docs_search", "3d": "_3d", "é": "_"} {
		if got := flow.CallableName(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
	long := strings.Repeat("x", 100)
	if a, b := flow.CallableName(long+"a"), flow.CallableName(long+"b"); len(a) != 64 || a == b {
		t.Errorf("two long names became %q and %q", a, b)
	}
}
