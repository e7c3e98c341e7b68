package anthropic

import (
	"cmp"
	"slices"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	// usualOutput is the room for an answer, beside thinking, when the caller sets no limit.
	usualOutput = 16000
	// longestUnstreamed is the highest max_tokens that Anthropic expects to finish within an unstreamed request's time.
	longestUnstreamed = 21333
	leastBudget       = 1024
)

type object = map[string]any

// budgets are the tokens for thinking, by effort, of the models that take no effort.
var budgets = map[string]int32{"low": 2048, "medium": 8192, "high": 16000, "xhigh": 32000}

// request is a chat request on its way to one model.
type request struct {
	*Model

	req      *modelv1.ChatRequest
	names    *provider.Names
	body     object
	output   object
	system   []block
	turns    []turn
	thinks   bool
	mustCall bool
}

func (r *request) encode() ([]byte, error) {
	options, err := r.endpoint.Options(r.req, "model", "messages")
	if err != nil {
		return nil, err
	}
	r.output = object{}
	for _, step := range []func() error{r.addMessages, r.addThinking, r.addTools, r.addFormat} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.addSampling()
	r.markCache()
	if r.body["messages"] = r.turns; len(r.system) > 0 {
		r.body["system"] = r.system
	}
	if len(r.output) > 0 {
		r.body["output_config"] = r.output
	}
	return provider.Encode(r.body, options)
}

// addThinking also sets max_tokens, which is required and includes the thinking.
func (r *request) addThinking() error {
	effort, thinks := r.traits.Effort(r.req.GetReasoningEffort())
	if !r.traits.Adaptive && r.loopLacksThinking() {
		thinks = false // Another provider began this turn, and thinking cannot start in the middle of one.
	}
	limit := int32(usualOutput)
	if thinks {
		limit += budgets[cmp.Or(effort, "high")]
	}
	limit = min(cmp.Or(r.req.GetMaxTokens(), limit), cmp.Or(r.traits.MaxOutput, r.req.GetMaxTokens(), limit))
	switch {
	case !thinks && r.traits.Reasons:
		r.body["thinking"] = object{"type": "disabled"}
	case !thinks || effort == "":
	case r.traits.Adaptive:
		if effort == "xhigh" && !r.traits.FixedSampling {
			effort = "high"
		}
		r.body["thinking"], r.output["effort"] = object{"type": "adaptive"}, effort
	case limit <= leastBudget:
		return r.endpoint.Fault(r.id, provider.Unsupported, "reasoning needs max_tokens above %d", leastBudget)
	default:
		r.body["thinking"] = object{"type": "enabled", "budget_tokens": max(leastBudget, min(budgets[effort], limit/3*2))}
	}
	r.thinks, r.body["max_tokens"], r.body["stream"] = thinks, limit, !r.req.GetWhole() || limit > longestUnstreamed
	if r.turns[len(r.turns)-1].Role == "assistant" && (r.traits.Adaptive || thinks) {
		return r.endpoint.Fault(r.id, provider.Unsupported, "it cannot continue an assistant's message; end with a user's")
	}
	return nil
}

// addSampling leaves out what the model would refuse, such as top_p beside temperature.
func (r *request) addSampling() {
	if len(r.req.GetStop()) > 0 {
		r.body["stop_sequences"] = r.req.GetStop()
	}
	switch {
	case r.thinks || r.traits.FixedSampling:
	case r.req.Temperature != nil:
		r.body["temperature"] = min(r.req.GetTemperature(), 1)
	case r.req.TopP != nil:
		r.body["top_p"] = r.req.GetTopP()
	}
}

func (r *request) addTools() error {
	offered, choice := r.req.GetTools(), object{}
	if len(offered) == 0 {
		return nil
	}
	mode, name := provider.ToolChoice(r.req)
	switch {
	case mode == "auto" || mode == "none":
		choice["type"] = mode
	case r.thinks: // A forced choice is refused while the model thinks.
		choice["type"], offered, r.mustCall = "auto", provider.ChosenTools(r.req), true
		r.instruct(provider.CallInstruction)
	case mode == "required":
		choice["type"] = "any"
	default:
		choice["type"], choice["name"] = "tool", r.names.Tool(name)
	}
	if r.req.GetSingleToolCall() && mode != "none" {
		choice["disable_parallel_tool_use"] = true
	}
	// The tools start the cached prefix, so their order must not vary.
	offered = slices.SortedFunc(slices.Values(offered), func(a, b *modelv1.Tool) int { return cmp.Compare(a.GetName(), b.GetName()) })
	tools := make([]object, len(offered))
	for i, tool := range offered {
		parameters, err := r.endpoint.Parameters(tool)
		if err != nil {
			return err
		}
		tools[i] = object{"name": r.names.Tool(tool.GetName()), "description": tool.GetDescription(), "input_schema": provider.Raw(parameters)}
	}
	r.body["tools"], r.body["tool_choice"] = tools, choice
	return nil
}

func (r *request) addFormat() error {
	text := r.req.GetOutputSchemaJson()
	if text != "" {
		schema, err := r.endpoint.ParseObject("output_schema_json", text)
		if err != nil {
			return err
		}
		if !r.traits.NoSchema && narrow(schema) {
			r.output["format"] = object{"type": "json_schema", "schema": provider.Raw(schema)}
			return nil
		}
	}
	if text != "" || r.req.GetJsonObject() {
		r.instruct(provider.JSONInstruction(text))
	}
	return nil
}

func (r *request) instruct(text string) { r.system = append(r.system, block{Type: "text", Text: text}) }

// markCache asks for caching only where there are tools, since such a prompt is sent again with
// their results. Writing to the cache costs extra, which a prompt that is sent once would not repay.
func (r *request) markCache() {
	if mode, _ := provider.ToolChoice(r.req); len(r.req.GetTools()) == 0 || mode == "none" {
		return
	}
	for _, blocks := range [][]block{r.system, r.turns[len(r.turns)-1].Content} {
		if n := len(blocks); n > 0 && !blocks[n-1].thought() {
			blocks[n-1].Cache.Type = "ephemeral"
		}
	}
}
