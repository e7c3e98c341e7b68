package flow

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
)

var absoluteURL = regexp.MustCompile(`(?i)^\s*(https?://.|\{[^{}]+\}\s*$)`)

// declareSettings is the hook for kinds whose ports or keys depend on their settings.
func (c *compiler) declareSettings(n *Node) {
	switch kind := n.Spec.GetKind().(type) {
	case *flowv1.Node_Router:
		c.declareRoutes(n, kind.Router)
	case *flowv1.Node_Model:
		c.declareAnswer(n, kind.Model.GetOutputFields(), kind.Model.GetOutputSchema())
	case *flowv1.Node_Agent:
		c.declareAgent(n, kind.Agent)
	case *flowv1.Node_Approval:
		n.Schema = c.compileSchema(n.kindPath("form"), kind.Approval.GetForm())
	case *flowv1.Node_Set:
		written, _ := value.Parse([]byte(kind.Set.GetValues())) // Its absence has been reported.
		variables, _ := written.(*value.Object)
		for name := range variables.All() {
			c.declareSessionVariable(n.kindPath("values"), name)
		}
	case *flowv1.Node_Guardrail:
		if name := kind.Guardrail.GetSaveAs(); name != "" {
			c.declareSessionVariable(n.kindPath("save_as"), name)
		}
	}
}

func (c *compiler) declareSessionDefaults() {
	written, _ := value.Parse([]byte(c.spec.GetSessionDefaults())) // Null if it is absent.
	c.flow.SessionDefaults, _ = written.(*value.Object)
	for name := range c.flow.SessionDefaults.All() {
		c.declareSessionVariable("session_defaults", name)
	}
}

func (c *compiler) declareSessionVariable(path, name string) {
	if c.sessionVariables[name] = true; name == "" || len(name) > 256 || strings.ContainsAny(name, ".{}\x00") {
		c.report(path, "%s cannot be the name of a variable; write NAME, without dots or braces, to set session.NAME", fault.Quote(name))
	}
}

func (c *compiler) declareRoutes(n *Node, router *flowv1.Router) {
	n.Ports, n.anyPort = nil, n.anyPort || len(router.GetRoutes()) == 0 || c.doc.unread(n.kindPath("default_route"))
	named := map[string]bool{}
	for i, route := range router.GetRoutes() {
		if route.Name = norm.NFC.String(route.GetName()); named[route.GetName()] {
			c.report(n.kindPath(join("routes", i)+".name"), "two routes are called %s", fault.Quote(route.GetName()))
		}
		n.Ports, named[route.GetName()] = append(n.Ports, route.GetName()), true
		n.anyPort = n.anyPort || route.GetName() == ""
	}
	if n.SafePort = norm.NFC.String(router.GetDefaultRoute()); n.SafePort != "" && !slices.Contains(n.Ports, n.SafePort) {
		n.Ports = append(n.Ports, n.SafePort)
	}
}

func (c *compiler) declareAnswer(n *Node, fields []*flowv1.OutputField, schemaText string) {
	path := n.kindPath("output_schema")
	if len(fields) > 0 {
		if path = n.kindPath("output_fields"); schemaText != "" {
			c.report(path, "output_fields and output_schema cannot stand together; keep one")
		}
		properties, required := &value.Object{}, []value.Value{}
		for i, f := range fields {
			if _, repeated := properties.Get(f.GetName()); repeated {
				c.report(join(path, i), "two output fields are called %s", fault.Quote(f.GetName()))
				continue
			}
			property := value.NewObject(2).Set("type", f.GetType())
			if f.GetDescription() != "" {
				property.Set("description", f.GetDescription())
			}
			n.anyKey = n.anyKey || f.GetName() == ""
			properties, required = properties.Set(f.GetName(), property), append(required, f.GetName())
		}
		schemaText = string(value.JSON(value.NewObject(3).Set("type", "object").Set("properties", properties).Set("required", required)))
	}
	if n.Schema = c.compileSchema(path, schemaText); n.Schema != nil {
		n.addKeys(n.Schema.Fields()...)
	}
	n.anyKey = n.anyKey || n.Schema == nil && (schemaText != "" || c.doc.unread(path) || c.doc.unread(n.kindPath("output_fields")))
}

// checkKind is the hook for rules that span a kind's fields or depend on its place in the graph.
func (c *compiler) checkKind(n *Node) {
	switch kind := n.Spec.GetKind().(type) {
	case *flowv1.Node_Output:
		c.needsMode(n, "action", "response", "prompt", "model")
		c.needsMode(n, "action", "error", "message")
	case *flowv1.Node_Transform:
		if kind.Transform.GetValue() != "" && (kind.Transform.Template != nil || kind.Transform.GetParseJson()) {
			c.report(n.kindPath("value"), "value cannot stand together with template or parse_json")
		}
	case *flowv1.Node_Condition:
		c.checkRule(n, "", kind.Condition)
	case *flowv1.Node_Filter:
		c.checkRule(n, "", kind.Filter)
	case *flowv1.Node_IfElse:
		c.comparison(n, "match_text", kind.IfElse.GetOperator(), !kind.IfElse.GetCaseSensitive())
		c.chooseCapPort(n, strings.TrimSuffix(kind.IfElse.GetDefaultRoute(), "_result"))
	case *flowv1.Node_Router:
		c.needsMode(n, "mode", "model", "model", "instructions")
		for i, route := range kind.Router.GetRoutes() {
			if kind.Router.GetMode() == "rules" && !c.doc.unread(n.kindPath("mode")) {
				c.checkRule(n, join("routes", i)+".", route)
			}
		}
	case *flowv1.Node_Merge:
		if c.needsMode(n, "mode", "template", "template"); kind.Merge.GetMode() == "template" && kind.Merge.Template == nil && !c.doc.unread(n.kindPath("template")) {
			c.report(n.kindPath("mode"), "mode: template needs a template")
		}
	case *flowv1.Node_Iteration:
		c.needsMode(n, "mode", "model", "prompt", "model", "max_tokens")
	case *flowv1.Node_Agent:
		c.checkAgent(n, kind.Agent)
	case *flowv1.Node_Supervisor:
		for i, worker := range kind.Supervisor.GetWorkers() {
			c.addWorker(n, join("workers", i)+".agent", worker.GetAgent(), worker.GetDescription())
		}
	case *flowv1.Node_TaskDecomposer:
		c.addWorkers(n, kind.TaskDecomposer.GetAgents())
	case *flowv1.Node_HierarchicalDecomposer:
		c.addWorkers(n, kind.HierarchicalDecomposer.GetAgents())
	case *flowv1.Node_TaskOrchestrator:
		c.staff(n, kind.TaskOrchestrator.GetAgents(), kind.TaskOrchestrator.GetModel())
	case *flowv1.Node_CollaborationOrchestrator:
		c.staff(n, kind.CollaborationOrchestrator.GetAgents(), kind.CollaborationOrchestrator.GetModel())
		c.needsMode(n, "mode", "peer_to_peer", "max_peer_messages")
	case *flowv1.Node_Memory:
		c.checkMemoryNode(n, kind.Memory)
	case *flowv1.Node_Mcp:
		c.checkMCP(n, kind.Mcp)
	case *flowv1.Node_Sql:
		c.checkSQL(n, kind.Sql)
	case *flowv1.Node_SqlAgent:
		c.checkDatabase(n, kind.SqlAgent.GetConnection(), kind.SqlAgent.GetFile())
	case *flowv1.Node_Code:
		c.needsOneOf(n, "code", "source", "source_from")
	case *flowv1.Node_CodeInterpreter:
		c.checkInterpreter(n, kind.CodeInterpreter)
	case *flowv1.Node_Http:
		c.checkRequest(n, kind.Http)
	case *flowv1.Node_LoadDocument:
		c.checkLoad(n, kind.LoadDocument)
	case *flowv1.Node_ListFiles:
		c.checkListing(n, kind.ListFiles)
	case *flowv1.Node_ParseDocument:
		c.checkParsing(n, kind.ParseDocument)
	case *flowv1.Node_SplitText:
		kind.SplitText.Overlap = c.overlapOf(n, kind.SplitText.GetChunkSize(), kind.SplitText.GetOverlap(), n.written.GetSplitText().Overlap != nil)
	case *flowv1.Node_Ingest:
		c.checkIngest(n, kind.Ingest)
	case *flowv1.Node_CurrentTime:
		if name, literal := n.literal("time_zone"); literal {
			if _, err := TimeZone(name); err != nil {
				c.report(n.kindPath("time_zone"), "%v", err)
			}
		}
	}
}

// literal returns the text of a field that has no reference.
func (n *Node) literal(path string) (string, bool) {
	constant, ok := n.Fields[path].(expr.Constant)
	return value.Text(constant.Value), ok
}

// needsMode refuses fields that would be ignored because the author forgot to choose their mode.
func (c *compiler) needsMode(n *Node, selector, mode string, fields ...string) {
	written := n.written.ProtoReflect().Get(kindOf(n.written)).Message()
	has := func(name string) bool {
		return written.Has(written.Descriptor().Fields().ByName(protoreflect.Name(name)))
	}
	for _, name := range fields {
		if has(name) && !has(selector) && !c.doc.broken[n.kindPath(selector)] {
			c.report(n.kindPath(name), "%s counts only with %s: %s", name, selector, mode)
		}
	}
}

func (c *compiler) chooseCapPort(n *Node, named string) {
	switch cycle := n.Cycle; {
	case cycle == nil:
	case named != "" && cycle.staysIn(n, named):
		c.report(n.kindPath("default_route"), "default_route %q stays in the cycle of %s, so it would never end it", named, cycle.Head)
	case named != "":
		n.CapPort = named
	case cycle.staysIn(n, "true") && !cycle.staysIn(n, "false"):
		n.CapPort = "false"
	case cycle.staysIn(n, "false") && !cycle.staysIn(n, "true"):
		n.CapPort = "true"
	}
}

func (c *compiler) checkRequest(n *Node, request *flowv1.Http) {
	if request.GetJson() != "" && request.Body != nil {
		c.report(n.kindPath("body"), "json and body cannot stand together; keep one")
	}
	if request.GetForm() != "" && (request.GetJson() != "" || request.Body != nil) {
		c.report(n.kindPath("form"), "form cannot stand together with json or body; keep one")
	}
	if request.GetMultipart() && request.GetForm() == "" && !c.doc.unread(n.kindPath("form")) {
		c.report(n.kindPath("multipart"), "multipart counts only with form")
	}
	if request.GetConnection() == "" && !c.doc.unread(n.kindPath("connection")) && !absoluteURL.MatchString(request.GetUrl()) {
		c.report(n.kindPath("url"), "the url %s must start with http:// or https://, be exactly one reference, or be a path under a connection", fault.Quote(request.GetUrl()))
	}
	c.checkHeaders(n.kindPath("headers"), request.GetHeaders())
}
