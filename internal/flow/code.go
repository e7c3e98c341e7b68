package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

var interpreterID = regexp.MustCompile(`^(aws\.codeinterpreter\.v1|[A-Za-z]\w{0,47}-[A-Za-z0-9]{10})$`)

// operationFields lists the fields of code_interpreter that only some operations take. Each of those
// operations needs one of its fields, unless needsNone has it.
var (
	operationFields = map[string][]string{
		"execute_code": {"source", "code_input", "source_from"}, "start_background_code": {"source", "code_input", "source_from"},
		"execute_command": {"command", "source_from"}, "start_background_command": {"command", "source_from"},
		"write_files": {"files", "contents"}, "read_files": {"paths"}, "remove_files": {"paths"},
		"list_files": {"directory"}, "get_task": {"task_id"}, "stop_task": {"task_id"},
	}
	needsNone = []string{"list_files", "get_task", "stop_task", "start_session", "stop_session"}
)

// takesNoSource reports whether a tool that lacks source still leaves no code for a model to write.
func takesNoSource(node *flowv1.Node) bool {
	spec := node.GetCodeInterpreter()
	return node.GetCode().GetSourceFrom()+spec.GetSourceFrom()+spec.GetCodeInput() != "" ||
		!strings.HasSuffix(cmp.Or(spec.GetOperation(), "execute_code"), "_code")
}

// writtenOf returns those of the fields of n's kind that its author wrote, or tried to.
func (c *compiler) writtenOf(n *Node, fields ...string) []string {
	written := n.written.ProtoReflect().Get(kindOf(n.written)).Message()
	return slices.DeleteFunc(slices.Clone(fields), func(name string) bool {
		return !written.Has(written.Descriptor().Fields().ByName(protoreflect.Name(name))) && !c.doc.broken[n.kindPath(name)]
	})
}

// needsOneOf reports that what lacks all the fields, unless a model writes its source, or that it has two that exclude each other.
func (c *compiler) needsOneOf(n *Node, what string, fields ...string) {
	byModel := fields[0] == "source" && (n.around.anyArgument || slices.Contains(n.around.arguments, "source"))
	switch written := c.writtenOf(n, fields...); {
	case len(written) == 0 && !byModel && !c.doc.unread(n.kindPath(fields[0])):
		c.report(n.kindPath(fields[0]), "%s needs %s", what, strings.Join(fields, " or "))
	case len(written) > 1 && written[0] != "files":
		c.report(n.kindPath(written[1]), "%s and %s cannot stand together; keep one", written[0], written[1])
	}
}

func (c *compiler) checkInterpreter(n *Node, spec *flowv1.CodeInterpreter) {
	if !c.doc.unread(n.kindPath("backend")) {
		c.checkBackend(n, spec)
	}
	operation := spec.GetOperation()
	if c.doc.unread(n.kindPath("operation")) {
		return
	}
	stray := slices.DeleteFunc(c.writtenOf(n, "source", "code_input", "command", "source_from", "files", "contents", "paths", "directory", "task_id"),
		func(name string) bool { return slices.Contains(operationFields[operation], name) })
	for _, name := range stray {
		c.report(n.kindPath(name), "the operation %s takes no %s", operation, name)
	}
	if len(stray) == 0 && !slices.Contains(needsNone, operation) {
		c.needsOneOf(n, operation, operationFields[operation]...)
	}
	switch named := len(c.writtenOf(n, "session_id")) > 0; {
	case named && operation == "start_session":
		c.report(n.kindPath("session_id"), "start_session takes no session_id; it gives one")
	case !named && operation != "start_session" && !spec.GetAutoManageSession():
		c.report(n.kindPath("auto_manage_session"), "without auto_manage_session the node needs a session_id, which start_session gives")
	}
}

func (c *compiler) checkBackend(n *Node, spec *flowv1.CodeInterpreter) {
	if life := spec.GetSessionTimeout().AsDuration(); life < time.Second || life > 8*time.Hour {
		c.report(n.kindPath("session_timeout"), "session_timeout must be from 1s to 8h")
	}
	if spec.GetBackend() != "agentcore" {
		for _, name := range c.writtenOf(n, "connection", "interpreter_id") {
			c.report(n.kindPath(name), "%s counts only with backend: agentcore", name)
		}
		return
	}
	linked := c.links[n.kindPath("connection")]
	if spec.GetConnection() == "" || linked != nil && !slices.Contains([]string{"aws", "bedrock"}, linked.Document.GetConnection().GetType()) {
		c.report(n.kindPath("connection"), "the backend agentcore needs a connection of type aws")
	}
	switch id := spec.GetInterpreterId(); {
	case id != "" && !interpreterID.MatchString(id):
		c.report(n.kindPath("interpreter_id"), "interpreter_id is a name, a hyphen and ten letters or digits, such as analysis-a1B2c3D4e5")
	case !strings.Contains(id, "-") && spec.GetSecurity() == "public":
		c.report(n.kindPath("security"), "on AgentCore the network belongs to the interpreter; make one with the network mode PUBLIC, and name it in interpreter_id")
	}
}
