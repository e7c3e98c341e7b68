package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// BedrockIdentity is the access key that the fake of Bedrock takes, beside Key as an API key.
var BedrockIdentity = AWSIdentity{KeyID: "AKIAFAKEFAKEFAKEFAKE", Secret: Key, Region: "us-east-1"}

func bedrockDialect() dialect {
	return dialect{model: "us.anthropic.claude-sonnet-4-5-20250929-v1:0", serve: serveBedrock, variables: func(baseURL string) map[string]string {
		return map[string]string{
			"AWS_ACCESS_KEY_ID": BedrockIdentity.KeyID, "AWS_SECRET_ACCESS_KEY": BedrockIdentity.Secret, "AWS_REGION": BedrockIdentity.Region,
			"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": baseURL, "AWS_ENDPOINT_URL_BEDROCK": baseURL, "AWS_EC2_METADATA_DISABLED": "true",
		}
	}}
}

func bedrockError(x *exchange, code, message string) object {
	x.w.Header().Set("X-Amzn-Errortype", code+":http://internal.amazon.com/coral/com.amazon.bedrock/")
	return object{"message": message}
}

func serveBedrock(x *exchange) {
	if x.Header.Get("Authorization") != "Bearer "+Key {
		if err := BedrockIdentity.Verify(x.r, x.Body, "bedrock"); err != nil {
			x.refuse(http.StatusForbidden, err.Error(), bedrockError(x, "UnrecognizedClientException", err.Error()))
			return
		}
	}
	model, action, _ := strings.Cut(strings.TrimPrefix(x.r.URL.EscapedPath(), "/model/"), "/")
	x.Model, _ = url.PathUnescape(model)
	var why string
	var answer func(Reply)
	switch action {
	case "foundation-models", "inference-profiles":
		x.Kind, answer = "models", func(Reply) {
			x.json(http.StatusOK, map[string]object{
				"foundation-models":  {"modelSummaries": []object{{"modelId": "amazon.titan-embed-text-v2:0"}}},
				"inference-profiles": {"inferenceProfileSummaries": []object{{"inferenceProfileId": x.server.Model}}},
			}[action])
		}
	case "invoke":
		answer, why = readInvoke(x)
	case "converse", "converse-stream":
		x.Stream = action != "converse"
		var forced string
		forced, why = readConverse(x)
		answer = func(reply Reply) { answerConverse(x, reply, forced) }
	default:
		x.refuse(http.StatusNotFound, "unknown operation", bedrockError(x, "UnknownOperationException", "unknown operation"))
		return
	}
	if why != "" {
		x.refuse(http.StatusBadRequest, why, bedrockError(x, "ValidationException", why))
	} else if reply := x.accept(); !failBedrock(x, reply) && (x.Stream || !x.interrupted(reply)) {
		answer(reply)
	}
}

func failBedrock(x *exchange, reply Reply) bool {
	status := reply.Status
	switch {
	case reply.Quota:
		status, reply.Message = http.StatusTooManyRequests, "Too many tokens per day, please wait before trying again."
	case reply.TooLong:
		status, reply.Message = http.StatusBadRequest, "Input is too long for requested model."
	case reply.ErrorUnder200 && !x.Stream:
		status = http.StatusServiceUnavailable // Only a stream fails under 200.
	case status == 0:
		return false
	}
	code := map[int]string{
		400: "ValidationException", 401: "UnrecognizedClientException", 403: "AccessDeniedException", 404: "ResourceNotFoundException",
		408: "ModelTimeoutException", 424: "ModelErrorException", 429: "ThrottlingException", 503: "ServiceUnavailableException",
	}[status]
	x.json(status, bedrockError(x, cmp.Or(code, "InternalServerException"), reply.Message))
	return true
}

// answerConverse gives a scripted text as the input of the tool that was forced, if one was.
func answerConverse(x *exchange, reply Reply, forced string) {
	if forced != "" && len(reply.Calls) == 0 && json.Valid([]byte(reply.Text)) {
		reply.Text, reply.Calls = "", []Call{{Name: forced, Arguments: reply.Text}}
	}
	frame := func(class, kind string, payload object) {
		if x.Stream {
			payload["p"] = "abcdef"
			encoded, _ := json.Marshal(payload)
			x.w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
			_, _ = x.w.Write(AWSFrame(class, kind, encoded))
			_ = http.NewResponseController(x.w).Flush()
		}
	}
	blocks := []object{}
	add := func(whole object, deltas []object) {
		for _, delta := range deltas {
			frame("event", "contentBlockDelta", object{"contentBlockIndex": len(blocks), "delta": delta})
		}
		frame("event", "contentBlockStop", object{"contentBlockIndex": len(blocks)})
		blocks = append(blocks, whole)
	}
	frame("event", "messageStart", object{"role": "assistant"})
	if reply.Reasoning != "" {
		signature := bedrockSignature(reply.Reasoning)
		add(object{"reasoningContent": object{"reasoningText": object{"text": reply.Reasoning, "signature": signature}}},
			append(bedrockDeltas("reasoningContent", "text", reply.Reasoning), object{"reasoningContent": object{"signature": signature}}))
	}
	if reply.Text != "" {
		add(object{"text": reply.Text}, bedrockDeltas("", "text", reply.Text))
	}
	if x.Stream && x.interrupted(reply) {
		return
	} else if reply.ErrorUnder200 {
		frame("exception", "serviceUnavailableException", object{"message": reply.Message})
		return
	}
	reason := "end_turn"
	for i, call := range reply.Calls {
		use := object{"toolUseId": cmp.Or(call.ID, fmt.Sprintf("tooluse_%d_%d", x.turn, i)), "name": call.Name}
		frame("event", "contentBlockStart", object{"contentBlockIndex": len(blocks), "start": object{"toolUse": use}})
		if reason, use["input"] = "tool_use", (object{}); json.Valid([]byte(call.Arguments)) {
			use["input"] = json.RawMessage(call.Arguments)
		}
		add(object{"toolUse": use}, bedrockDeltas("toolUse", "input", call.Arguments))
	}
	if reply.Refusal {
		reason = "content_filtered"
	} else if reply.Length {
		reason = "max_tokens"
	}
	usage := object{"inputTokens": reply.InputTokens, "outputTokens": reply.OutputTokens, "totalTokens": reply.InputTokens + reply.OutputTokens}
	frame("event", "messageStop", object{"stopReason": reason})
	frame("event", "metadata", object{"usage": usage})
	if !x.Stream {
		x.json(http.StatusOK, object{"output": object{"message": object{"role": "assistant", "content": blocks}}, "stopReason": reason, "usage": usage})
	}
}

// bedrockDeltas streams a text as a field of deltas, within an outer field unless that is "".
func bedrockDeltas(outer, field, text string) (deltas []object) {
	for _, word := range words(text) {
		delta := object{field: word}
		if outer != "" {
			delta = object{outer: delta}
		}
		deltas = append(deltas, delta)
	}
	return deltas
}
