package bedrock

import (
	"cmp"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/anthropic"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// answerTool is the tool that a model is made to call where that is the only way to hold it to a schema.
const answerTool = "answer"

// conversation is one Converse request being built.
type conversation struct {
	*Model
	req   *modelv1.ChatRequest
	names *provider.Names
	// tools says that the caller's tools are on offer, and viaTool that answerTool is.
	tools, viaTool bool

	body, inference, extra object
	system                 []block
	turns                  []turn
	documents              int
}

func (c *conversation) encode() ([]byte, error) {
	options, err := c.endpoint.Options(c.req, "messages", "system")
	if err != nil {
		return nil, err
	}
	mode, _ := provider.ToolChoice(c.req)
	c.tools = len(c.req.GetTools()) > 0 && mode != "none"
	c.inference, c.extra = object{}, object{}
	c.body = object{"inferenceConfig": c.inference}
	if err := c.history(); err != nil {
		return nil, err
	}
	c.sampling()
	thinks := c.reasoning(mode == "required" || mode == "tool")
	if err := cmp.Or(c.offerTools(), c.askForJSON(thinks)); err != nil {
		return nil, err
	}
	if c.body["messages"] = c.turns; len(c.system) > 0 {
		c.body["system"] = c.system
	}
	if len(c.extra) > 0 {
		c.body["additionalModelRequestFields"] = c.extra
	}
	return provider.EncodeSections(c.body, options, "inferenceConfig", "additionalModelRequestFields")
}

func (c *conversation) sampling() {
	if c.req.MaxTokens != nil {
		c.inference["maxTokens"] = c.req.GetMaxTokens()
	}
	if c.req.Temperature != nil {
		c.inference["temperature"] = min(c.req.GetTemperature(), 1)
	}
	if c.req.TopP != nil {
		c.inference["topP"] = c.req.GetTopP()
	}
	if len(c.req.GetStop()) > 0 {
		c.inference["stopSequences"] = c.req.GetStop()
	}
}

func toolSpec(name, description string, schema *value.Object) object {
	spec := object{"name": name, "inputSchema": object{"json": provider.Raw(schema)}}
	if strings.TrimSpace(description) != "" {
		spec["description"] = description
	}
	return object{"toolSpec": spec}
}

func (c *conversation) offerTools() error {
	if !c.tools {
		return nil
	}
	specs := make([]object, len(c.req.GetTools()))
	for i, tool := range c.req.GetTools() {
		schema, err := c.endpoint.Parameters(tool)
		if err != nil {
			return err
		}
		specs[i] = toolSpec(c.names.Tool(tool.GetName()), tool.GetDescription(), schema)
	}
	config := object{"tools": specs}
	switch mode, name := provider.ToolChoice(c.req); mode {
	case "required":
		config["toolChoice"] = object{"any": object{}}
	case "tool":
		config["toolChoice"] = object{"tool": object{"name": c.names.Tool(name)}}
	}
	c.body["toolConfig"] = config
	return nil
}

// askForJSON uses the strongest means that the model has: Bedrock's own format, a forced call, or words.
func (c *conversation) askForJSON(thinks bool) error {
	text := c.req.GetOutputSchemaJson()
	if text == "" && !c.req.GetJsonObject() {
		return nil
	}
	schema, err := c.endpoint.ParseObject("output_schema_json", cmp.Or(text, "{}"))
	if err != nil {
		return err
	}
	kind, _ := schema.Get("type")
	spec := toolSpec(answerTool, "Gives the final answer.", schema) // before Narrow changes the schema
	switch claude := c.is("anthropic."); {
	case claude && !provider.TraitsOf(c.id).NoSchema && anthropic.Narrow(schema):
		format := object{"name": "answer", "schema": string(value.JSON(schema))}
		c.body["outputConfig"] = object{"textFormat": object{"type": "json_schema", "structure": object{"jsonSchema": format}}}
	case kind == "object" && !c.tools && !thinks && (claude || c.is("amazon.nova")):
		c.viaTool, c.body["toolConfig"] = true, object{"tools": []object{spec}, "toolChoice": object{"tool": object{"name": answerTool}}}
	default:
		c.system = append(c.system, block{Text: provider.JSONInstruction(text)})
	}
	return nil
}
