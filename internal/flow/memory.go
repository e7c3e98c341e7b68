package flow

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

var (
	tableName   = regexp.MustCompile(`^([A-Za-z_]\w{0,62}\.)?[A-Za-z_]\w{0,62}$`)
	agentCoreID = regexp.MustCompile(`^[A-Za-z][\w-]{0,99}-[A-Za-z0-9]{10}$`)
	namespace   = regexp.MustCompile(`^([\w/:-]|\{(memoryStrategyId|actorId|sessionId)\})+$`)
	// connectionTypes holds the type of connection that each store needs.
	connectionTypes = map[string]string{"postgres": "postgres", "redis": "redis", "agentcore": "aws"}
)

func (c *compiler) checkMemoryNode(n *Node, spec *flowv1.Memory) {
	if spec.GetSettings() == nil {
		spec.Settings = &flowv1.AgentMemory{}
		fillDefaults(spec.GetSettings().ProtoReflect())
	}
	c.checkMemory(n, "", spec.GetSettings())
	c.needsMode(n, "operation", "append", "messages", "role")
	c.needsMode(n, "operation", "append or search", "text")
	var names []string
	for _, node := range c.spec.GetNodes() {
		if node.GetAgent() != nil {
			names = append(names, norm.NFC.String(node.GetName()))
		}
	}
	switch spec.Node = norm.NFC.String(spec.GetNode()); {
	case spec.GetNode() == "":
	case spec.GetSettings().GetName() != "":
		c.report(n.kindPath("node"), "node and name cannot stand together; keep one")
	case len(c.spec.GetNodes()) > 0 && !slices.Contains(names, spec.GetNode()):
		c.report(n.kindPath("node"), "the flow has no agent node %s%s", fault.Quote(spec.GetNode()), suggest.HintOrList(spec.GetNode(), names))
	}
}

// checkMemory checks the settings whose fields follow prefix within a node's kind. They may be nil.
func (c *compiler) checkMemory(n *Node, prefix string, m *flowv1.AgentMemory) {
	at := func(field string) string { return n.kindPath(prefix + field) }
	if m == nil || c.doc.unread(at("store")) {
		return
	}
	needed, linked := connectionTypes[m.GetStore()], c.links[at("connection")]
	switch {
	case needed != "" && m.GetConnection() == "":
		c.report(at("connection"), "the store %s needs a connection", m.GetStore())
	case needed == "" && m.GetConnection() != "":
		c.report(at("connection"), "connection counts only with store: postgres, redis or agentcore")
	case linked != nil && strings.Replace(linked.Document.GetConnection().GetType(), "bedrock", "aws", 1) != needed:
		c.report(at("connection"), "the store %s needs a connection of type %s", m.GetStore(), needed)
	}
	if !tableName.MatchString(m.GetTableName()) {
		c.report(at("table_name"), "table_name must be TABLE or SCHEMA.TABLE, each of up to 63 letters, digits and _")
	}
	if m.GetStore() != "agentcore" {
		return
	}
	if !agentCoreID.MatchString(m.GetMemoryId()) {
		c.report(at("memory_id"), "agentcore needs a memory_id: a name, a hyphen and ten letters or digits, such as support-a1B2c3D4e5")
	}
	if m.GetMemoryType() != "short_term" && m.GetMemoryStrategyId() == "" {
		c.report(at("memory_strategy_id"), "long-term memory needs a memory_strategy_id; without one, set memory_type: short_term")
	}
	if !namespace.MatchString(m.GetNamespace()) {
		c.report(at("namespace"), "namespace may hold letters, digits, - _ / : and {memoryStrategyId}, {actorId} and {sessionId}")
	}
	if err := connection.CheckRegion(m.GetRegion()); err != nil && m.GetRegion() != "" {
		c.report(at("region"), "%v", err)
	}
}
