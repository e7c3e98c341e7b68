package provider

import "strings"

// Traits are the ways in which a family of models departs from the rest of its API.
type Traits struct {
	// Plain models cannot reason, and refuse to be told how much to.
	Plain bool
	// Reasons says that it reasons unless told not to. LeastEffort is set if it cannot be told that.
	Reasons     bool
	LeastEffort string
	// OpenAIReasoner wants max_completion_tokens, and refuses sampling settings while it reasons.
	OpenAIReasoner bool
	// FixedSampling refuses temperature and top_p at all times.
	FixedSampling bool
	// Responses is served by OpenAI's Responses API alone. ToolsNeedResponses is, when it has tools and reasons.
	Responses, ToolsNeedResponses bool
	// Adaptive is a Claude that takes an effort in place of a budget for thinking, and no last message from the assistant.
	Adaptive bool
	// NoSchema cannot be held to a JSON Schema.
	NoSchema bool
	// MaxOutput is the highest max_tokens, where the API requires one.
	MaxOutput int32
}

// families is the one table of rules for models. The first row that matches counts. A name
// matches itself and its dated or sized forms; with a final * it matches whatever follows.
var families = []struct {
	names  []string
	traits Traits
}{
	{[]string{"gpt-3*", "gpt-4*", "chatgpt-*"}, Traits{Plain: true}},
	{[]string{"gpt-5-chat"}, Traits{Plain: true, OpenAIReasoner: true}},
	{
		[]string{"o1-pro", "o3-pro", "o3-deep-research", "o4-mini-deep-research", "codex-*", "gpt-5-pro", "gpt-5-codex",
			"gpt-5.1-codex", "gpt-5.2-codex", "gpt-5.3-codex", "gpt-5.2-pro", "gpt-5.4-pro", "gpt-5.5-pro"},
		Traits{OpenAIReasoner: true, Reasons: true, LeastEffort: "low", Responses: true},
	},
	{[]string{"o1", "o3", "o4"}, Traits{OpenAIReasoner: true, Reasons: true, LeastEffort: "low"}},
	{[]string{"gpt-5"}, Traits{OpenAIReasoner: true, Reasons: true, LeastEffort: "minimal"}},
	{[]string{"gpt-5.1", "gpt-5.2", "gpt-5.3"}, Traits{OpenAIReasoner: true}},
	{[]string{"gpt-5.4"}, Traits{OpenAIReasoner: true, ToolsNeedResponses: true}},
	{[]string{"gpt-5.*", "gpt-6*"}, Traits{OpenAIReasoner: true, Reasons: true, ToolsNeedResponses: true}},
	{[]string{"gpt-oss"}, Traits{Reasons: true, LeastEffort: "low"}},

	{[]string{"claude-3-7"}, Traits{NoSchema: true, MaxOutput: 64000}},
	{[]string{"claude-3-5"}, Traits{Plain: true, NoSchema: true, MaxOutput: 8192}},
	{[]string{"claude-3"}, Traits{Plain: true, NoSchema: true, MaxOutput: 4096}},
	{[]string{"claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5"}, Traits{MaxOutput: 64000}},
	{[]string{"claude-sonnet-4-6", "claude-opus-4-6"}, Traits{Adaptive: true, MaxOutput: 64000}},
	{[]string{"claude-sonnet-4-0", "claude-sonnet-4-2025*", "claude-opus-4-0", "claude-opus-4-1", "claude-opus-4-2025*"}, Traits{NoSchema: true, MaxOutput: 32000}},
	{[]string{"claude-opus-4-*"}, Traits{Adaptive: true, FixedSampling: true, MaxOutput: 64000}},
	{[]string{"claude-*"}, Traits{Adaptive: true, FixedSampling: true, Reasons: true, MaxOutput: 64000}},

	{[]string{"deepseek-chat"}, Traits{}},
	{[]string{"deepseek-*", "kimi-k2-thinking"}, Traits{Reasons: true}},
	{[]string{"kimi-k2", "moonshot-*"}, Traits{Plain: true}},
	{[]string{"kimi-k*"}, Traits{Reasons: true, FixedSampling: true}},
	{[]string{"llama-*", "meta-llama-*", "mistral-large", "codestral"}, Traits{Plain: true}},
}

// TraitsOf returns the traits of a model, under whatever prefix a host or a fine-tuning gives its id.
func TraitsOf(id string) Traits {
	id = strings.TrimPrefix(strings.ToLower(id[strings.LastIndexByte(id, '/')+1:]), "ft:")
	if at := strings.Index(id, "claude-"); at >= 0 {
		id = strings.ReplaceAll(id[at:], ".", "-")
	}
	for _, family := range families {
		for _, name := range family.names {
			stem, open := strings.CutSuffix(name, "*")
			if rest, ok := strings.CutPrefix(id, stem); ok && (open || rest == "" || strings.ContainsAny(rest[:1], "-:@")) {
				return family.traits
			}
		}
	}
	return Traits{}
}

// Effort returns the effort to ask of the model, which is "" to leave it to the model, and whether it will then reason.
func (t Traits) Effort(asked string) (effort string, reasons bool) {
	switch {
	case t.Plain:
		return "", false
	case asked == "":
		return "", t.Reasons
	case t.LeastEffort != "" && (asked == "none" || asked == "minimal"):
		return t.LeastEffort, true
	case asked == "minimal":
		return "low", true
	default:
		return asked, asked != "none"
	}
}
