package openai

import "github.com/headrace-dev/headrace/services/model-gateway/internal/provider"

// quirks are the ways in which one type of server departs from OpenAI's.
type quirks struct {
	// ids is the rule for call ids; OpenAI's if nil.
	ids provider.IDRule
	// replay is how reasoning goes back with the turns that called tools.
	replay replay
	// effort sets the fields that say how much to reason; reasoning_effort if nil.
	effort func(body object, effort string)
	// force is how a tool call is forced.
	force force
	// jsonOnly has no json_schema, only json_object.
	jsonOnly bool
	// countsUnasked reports a stream's usage without stream_options, and may refuse that field.
	countsUnasked bool
	// streamsOnly has models that reason only in a stream.
	streamsOnly bool
	// noUserAfterTool refuses a user's message right after a tool's.
	noUserAfterTool bool
	// batch bounds a request for embeddings, and dimensions is that field's name if it has another.
	batch      provider.Batch
	dimensions string
	// diffusion takes an image's width, height, seed, guidance and negative prompt.
	diffusion bool
}

type replay int

const (
	replayNothing     replay = iota
	replayReasoning          // in reasoning, if there is any
	replayContent            // in reasoning_content, even if empty
	replaySomeContent        // in reasoning_content, which must not be empty
	replayDetails            // the sealed reasoning_details
)

type force int

const (
	forceByChoice       force = iota
	forceByRequired           // by offering only the chosen tools; tool_choice may be ignored, or known only as a string
	forceUnlessThinking       // in words while the model reasons
	forceInWords
)

var (
	openAIIDs  = provider.PlainIDs(40)
	usualBatch = provider.Batch{Texts: 64}
	selfHosted = quirks{replay: replayReasoning, force: forceByRequired}
)

var quirksOf = map[string]quirks{
	"openai":     {batch: provider.Batch{Texts: 2048, Bytes: 300_000}},
	"deepseek":   {ids: provider.PlainIDs(64), replay: replayContent, effort: thinkingSwitch, force: forceUnlessThinking, jsonOnly: true},
	"qwen":       {effort: qwenSwitch, force: forceUnlessThinking, streamsOnly: true, batch: provider.Batch{Texts: 10}},
	"groq":       {},
	"llama":      {},
	"mistral":    {ids: mistralID, effort: mistralEffort, countsUnasked: true, noUserAfterTool: true, batch: provider.Batch{Texts: 512, Bytes: 16_000}, dimensions: "output_dimension"},
	"kimi":       {ids: anyID, replay: replaySomeContent, effort: thinkingSwitch, force: forceInWords},
	"openrouter": {replay: replayDetails, effort: func(body object, effort string) { body["reasoning"] = object{"effort": effort} }},
	"together":   {diffusion: true},
	"local":      selfHosted,
	"vllm":       selfHosted,
	"openshift":  selfHosted,
	"ollama":     {replay: replayReasoning, force: forceInWords},
}

// anyID leaves Kimi's ids, such as functions.search:0, as its models wrote them.
func anyID(id string) bool { return id != "" }

func mistralID(id string) bool {
	for _, r := range id {
		if r == '_' || r == '-' {
			return false
		}
	}
	return len(id) == 9 && openAIIDs(id)
}

func thinkingSwitch(body object, effort string) {
	if body["thinking"] = (object{"type": "enabled"}); effort == "none" {
		body["thinking"] = object{"type": "disabled"}
	}
}

func qwenSwitch(body object, effort string) { body["enable_thinking"] = effort != "none" }

func mistralEffort(body object, effort string) {
	if effort != "none" {
		effort = "high"
	}
	body["reasoning_effort"] = effort
}
