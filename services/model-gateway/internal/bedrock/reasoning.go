package bedrock

import (
	"slices"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	leastBudget = 1024
	// answerRoom is left for the answer where thinking needs a limit on tokens and the caller set none.
	answerRoom = 8192
)

// reasoning puts the effort in the family's own terms, takes away the settings that
// the model would then refuse, and reports whether it will think.
func (c *conversation) reasoning(forced bool) bool {
	effort := c.req.GetReasoningEffort()
	level := map[string]string{"minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "high"}[effort]
	switch {
	case c.is("anthropic."):
		traits := provider.TraitsOf(c.id)
		thinks := c.claudeThinking(traits, level, forced || effort == "none")
		if thinks || traits.FixedSampling {
			delete(c.inference, "temperature")
		}
		if thinks || traits.FixedSampling || c.req.Temperature != nil { // It takes one of the two.
			delete(c.inference, "topP")
		}
		return thinks
	case level != "" && c.is("amazon.nova-2"):
		c.extra["reasoningConfig"] = object{"type": "enabled", "maxReasoningEffort": level}
		if level == "high" && c.req.MaxTokens != nil { // High takes no limit, and the caller's must hold.
			c.extra["reasoningConfig"] = object{"type": "enabled", "maxReasoningEffort": "medium"}
		} else if level == "high" {
			delete(c.inference, "temperature")
			delete(c.inference, "topP")
		}
		return true
	case level != "" && c.is("openai."):
		c.extra["reasoning_effort"] = level
		return true
	default:
		return false
	}
}

// claudeThinking reports whether Claude will think. It is barred from that beside a forced call, which it would refuse.
func (c *conversation) claudeThinking(traits provider.Traits, level string, barred bool) bool {
	switch {
	case barred && traits.Reasons:
		c.extra["thinking"] = object{"type": "disabled"}
		return false
	case level == "" || barred || traits.Plain:
		return traits.Reasons
	case traits.Adaptive:
		c.extra["thinking"], c.extra["output_config"] = object{"type": "adaptive"}, object{"effort": level}
		return true
	}
	budget := map[string]int32{"low": 2048, "medium": 8192, "high": 16384}[level]
	limit := budget + answerRoom
	if c.req.MaxTokens != nil {
		limit = c.req.GetMaxTokens()
		budget = max(min(budget, limit/2), leastBudget)
	}
	if budget >= limit || c.begunWithoutThought() {
		return false
	}
	c.inference["maxTokens"], c.extra["thinking"] = limit, object{"type": "enabled", "budget_tokens": budget}
	return true
}

// begunWithoutThought reports whether a run of tool calls is under way that did not open with signed
// reasoning, as when another model began it. Claude refuses to start thinking in the middle of one.
func (c *conversation) begunWithoutThought() bool {
	first := -1
	for i := len(c.turns) - 1; i > 0 && slices.ContainsFunc(c.turns[i].Content, func(b block) bool { return b.ToolResult != nil }); i -= 2 {
		first = i - 1
	}
	return first >= 0 && c.turns[first].Content[0].Reasoning == nil
}
