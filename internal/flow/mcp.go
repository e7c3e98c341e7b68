package flow

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const longestToolName = 64

var (
	notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	toolPrefix    = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_-]{0,31})?$`)
)

// CallableName makes an MCP tool's name into one that every provider accepts.
func CallableName(name string) string {
	callable := notInToolName.ReplaceAllString(name, "_")
	if callable == "" || callable[0] <= '9' { // Gemini refuses a digit or a hyphen there.
		callable = "_" + callable
	}
	if len(callable) > longestToolName {
		return fmt.Sprintf("%s_%08x", callable[:longestToolName-9], crc32.ChecksumIEEE([]byte(name)))
	}
	return callable
}

// IsServer reports whether the tool stands for the tools of an MCP server.
func (t *Tool) IsServer() bool {
	return t.Node != nil && namesNoOperation(t.Node.Spec.GetMcp())
}

func namesNoOperation(spec *flowv1.Mcp) bool {
	return spec != nil && spec.GetOperation() == "" && spec.GetTool() == ""
}

// mayServe reports whether one of the tools is an MCP server that may turn out to have a tool of this name.
func mayServe(tools []*Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t *Tool) bool {
		if !t.IsServer() {
			return false
		}
		spec := t.Node.Spec.GetMcp()
		return len(spec.GetTools()) == 0 && strings.HasPrefix(name, spec.GetPrefix()) || slices.ContainsFunc(spec.GetTools(), func(only string) bool {
			return name == spec.GetPrefix()+only || name == CallableName(spec.GetPrefix()+only)
		})
	})
}

func (c *compiler) checkMCP(n *Node, spec *flowv1.Mcp) {
	switch {
	case spec.GetConnection() != "" || c.doc.unread(n.kindPath("connection")) || c.doc.unread(n.kindPath("url")):
	case spec.GetUrl() == "":
		c.report(n.kindPath("url"), "mcp needs a url or a connection")
	case !absoluteURL.MatchString(spec.GetUrl()):
		c.report(n.kindPath("url"), "the url %s must start with http:// or https://, be exactly one reference, or be a path under a connection", fault.Quote(spec.GetUrl()))
	}
	switch calls := spec.GetTool() != ""; {
	case c.doc.unread(n.kindPath("tool")):
	case !calls && (spec.GetOperation() == "call_tool" || spec.GetArguments() != ""):
		c.report(n.kindPath("tool"), "a call needs the name of a tool")
	case calls && spec.GetOperation() == "list_tools":
		c.report(n.kindPath("tool"), "tool counts only with operation: call_tool; to list some of the tools, use tools")
	case calls && len(spec.GetTools()) > 0:
		c.report(n.kindPath("tools"), "tool and tools cannot stand together; keep one")
	}
	isServer := namesNoOperation(spec) && slices.Contains(n.around.locals, "args")
	switch {
	case spec.GetPrefix() != "" && !isServer:
		c.report(n.kindPath("prefix"), "prefix counts only among an agent's tools, without operation and tool")
	case !toolPrefix.MatchString(spec.GetPrefix()):
		c.report(n.kindPath("prefix"), "a prefix is up to 32 of A-Z, a-z, 0-9, _ and -, and starts with a letter or _")
	case isServer && n.around.parameters != nil:
		c.report(join(n.path, "parameters"), "an MCP server's tools have their own parameters; name one with tool to give it yours")
	}
}
