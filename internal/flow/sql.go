package flow

import (
	"regexp"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
)

// braced matches what may be meant as a reference, up to its first dot. SQL has braces of its own, as in '{a,b}'.
var braced = regexp.MustCompile(`\{\s*([^{}.]+?)\s*(\.[^{}]+)?\}`)

func (c *compiler) checkSQL(n *Node, spec *flowv1.Sql) {
	c.checkDatabase(n, spec.GetConnection(), spec.GetFile())
	switch fromModel := spec.GetStatement() == ""; {
	case c.doc.unread(n.kindPath("statement")):
	case fromModel && !slices.Contains(n.around.arguments, "statement") && !n.around.anyArgument:
		c.report(n.kindPath("statement"), "sql needs a statement; only a tool can take one from the model")
	case fromModel && spec.GetParams() != "":
		c.report(n.kindPath("params"), "params count only with a statement")
	}
	for _, found := range braced.FindAllStringSubmatch(spec.GetStatement(), -1) {
		if c.namesValue(found[1], found[2] != "") {
			c.report(n.kindPath("statement"), `statement takes no references; write a placeholder ($1, or ? in MySQL), and params: ["%s"]`, found[0])
			break
		}
	}
	if written, err := value.Parse([]byte(spec.GetParams())); err == nil {
		_, isList := written.([]value.Value)
		_, isText := written.(string)
		if _, fixed := n.Fields["params"].(expr.Constant); !isList && (fixed || !isText) {
			c.report(n.kindPath("params"), "params must be a list, with a value for each placeholder")
		}
	}
}

// namesValue reports whether a word in braces is one of the flow's keys.
func (c *compiler) namesValue(word string, dotted bool) bool {
	return word == "input" || word == "current_output" || dotted && (word == "args" || word == "session" || word == "run") ||
		slices.ContainsFunc(c.spec.GetNodes(), func(node *flowv1.Node) bool {
			return dotted && word == node.GetName() || strings.HasPrefix(word, node.GetName()+"_")
		})
}

func (c *compiler) checkDatabase(n *Node, connection, file string) {
	at := n.kindPath("connection")
	switch linked := c.links[at]; {
	case c.doc.unread(at) || c.doc.unread(n.kindPath("file")):
	case connection == "" && file == "":
		c.report(at, "%s needs a connection or a file", n.Kind)
	case connection != "" && file != "":
		c.report(n.kindPath("file"), "connection and file cannot stand together; keep one")
	case linked != nil && !slices.Contains([]string{"postgres", "mysql"}, linked.Document.GetConnection().GetType()):
		c.report(at, "%s needs a connection of type postgres or mysql", n.Kind)
	}
}
