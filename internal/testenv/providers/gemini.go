package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

func geminiDialect() dialect {
	return dialect{model: "gemini-3-flash-preview", variables: usual("GEMINI"), serve: serveGemini}
}

func geminiError(code int, message string, details ...object) object {
	return object{"error": object{"code": code, "message": message, "details": details}}
}

func serveGemini(x *exchange) {
	name, _ := strings.CutPrefix(x.Path, "/v1beta/models/")
	var method string
	x.Model, method, _ = strings.Cut(name, ":")
	var why string
	var answer func(Reply)
	switch {
	case x.Header.Get("X-Goog-Api-Key") != Key:
		why = "API key not valid. Please pass a valid API key."
		x.refuse(http.StatusBadRequest, why, geminiError(http.StatusBadRequest, why, object{"reason": "API_KEY_INVALID"}))
		return
	case x.Path == "/v1beta/models" && x.r.Method == http.MethodGet:
		x.Kind, x.Model, answer = "models", "", func(Reply) { listGemini(x) }
	case method == "batchEmbedContents":
		x.Kind = "embed"
		answer, why = readGeminiEmbed(x)
	case method == "generateContent", method == "streamGenerateContent" && x.r.URL.Query().Get("alt") == "sse":
		x.Stream = method != "generateContent"
		answer, why = func(reply Reply) { answerGemini(x, reply) }, readGeminiChat(x)
	default:
		x.refuse(http.StatusNotFound, "no such method", geminiError(http.StatusNotFound, "no such method"))
		return
	}
	if why != "" {
		x.refuse(http.StatusBadRequest, why, geminiError(http.StatusBadRequest, why))
	} else if reply := x.accept(); !failGemini(x, reply) && (x.Stream || !x.interrupted(reply)) {
		answer(reply)
	}
}

func failGemini(x *exchange, reply Reply) bool {
	code, details := reply.Status, []object{}
	switch {
	case reply.Quota:
		code, details = http.StatusTooManyRequests, []object{{"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}}}}
	case reply.TooLong:
		code, reply.Message = http.StatusBadRequest, "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."
	case code == 0:
		return false
	}
	if code == http.StatusTooManyRequests && reply.RetryAfter != "" {
		x.w.Header().Del("Retry-After")
		details = append(details, object{"retryDelay": reply.RetryAfter + "s"})
	}
	x.json(code, geminiError(code, reply.Message, details...))
	return true
}

func answerGemini(x *exchange, reply Reply) {
	var parts []object
	for _, word := range words(reply.Reasoning) {
		parts = append(parts, object{"text": word, "thought": true})
	}
	for _, word := range words(reply.Text) {
		parts = append(parts, object{"text": word})
	}
	candidate := func(parts []object) object { return object{"content": object{"role": "model", "parts": parts}} }
	if x.Stream {
		for _, part := range parts {
			x.event("", object{"candidates": []object{candidate([]object{part})}, "usageMetadata": object{"promptTokenCount": 1}})
		}
		if parts = nil; x.interrupted(reply) {
			return
		}
	}
	for i, call := range reply.Calls {
		function := object{"name": call.Name, "args": json.RawMessage(cmp.Or(call.Arguments, "{}"))}
		if call.ID != "" {
			function["id"] = call.ID
		}
		if !json.Valid(function["args"].(json.RawMessage)) {
			continue // The service withholds a call that is not whole.
		}
		if parts = append(parts, object{"functionCall": function}); i == 0 {
			parts[len(parts)-1]["thoughtSignature"] = geminiSignature
		}
	}
	if len(reply.Calls) == 0 && reply.Reasoning != "" {
		parts = append(parts, object{"text": "", "thoughtSignature": geminiSignature})
	}
	last, thoughts := candidate(parts), min(len(words(reply.Reasoning)), reply.OutputTokens)
	body := object{"candidates": []object{last}, "usageMetadata": object{
		"promptTokenCount": reply.InputTokens, "candidatesTokenCount": reply.OutputTokens - thoughts, "thoughtsTokenCount": thoughts,
	}}
	switch last["finishReason"] = "STOP"; {
	case reply.ErrorUnder200:
		body = geminiError(http.StatusServiceUnavailable, reply.Message)
	case reply.Refusal && reply.Text == "":
		body = object{"promptFeedback": object{"blockReason": "PROHIBITED_CONTENT"}}
	case reply.Refusal:
		last["finishReason"] = "SAFETY"
	case reply.Length:
		last["finishReason"] = "MAX_TOKENS"
	}
	if len(parts) == 0 {
		delete(last, "content")
	}
	if x.Stream {
		x.event("", body)
	} else {
		x.json(http.StatusOK, body)
	}
}

func readGeminiEmbed(x *exchange) (func(Reply), string) {
	var body struct {
		Requests []struct {
			Model, TaskType      string
			Content              geminiContent
			OutputDimensionality int
		}
	}
	if why := decodeKnown(x.Body, &body); why != "" {
		return nil, why
	}
	if len(body.Requests) == 0 || len(body.Requests) > 100 {
		return nil, "at most 100 requests can be in one batch"
	}
	var embeddings []object
	for i, r := range body.Requests {
		if r.Model != "models/"+x.Model || len(r.Content.Parts) != 1 || r.Content.Parts[0].text() == "" {
			return nil, fmt.Sprintf("requests[%d] must name the model and hold a text", i)
		}
		text := r.Content.Parts[0].text()
		x.Texts = append(x.Texts, text)
		embeddings = append(embeddings, object{"values": Vector(text, cmp.Or(r.OutputDimensionality, 3072))})
	}
	return func(Reply) { x.json(http.StatusOK, object{"embeddings": embeddings}) }, ""
}

func listGemini(x *exchange) {
	if x.r.URL.Query().Get("pageToken") == "" {
		x.json(http.StatusOK, object{"models": []object{{"name": "models/gemini-embedding-001"}}, "nextPageToken": "next+page"})
	} else {
		x.json(http.StatusOK, object{"models": []object{{"name": "models/" + x.server.Model}}})
	}
}
