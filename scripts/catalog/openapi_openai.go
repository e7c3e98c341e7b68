package main

import (
	"maps"
	"strings"
)

// This file describes the OpenAI-compatible routes, which no proto shapes.

const openAITag = "OpenAI"

func scalar(kind string) object     { return object{"type": kind} }
func listOf(item object) object     { return object{"type": "array", "items": item} }
func either(forms ...object) object { return object{"anyOf": forms} }
func among(words ...string) object  { return object{"type": "string", "enum": words} }

// record takes the names of its required properties as one text.
func record(required string, properties object) object {
	return object{"type": "object", "required": strings.Fields(required), "properties": properties}
}

func closed(schema object) object {
	schema["additionalProperties"] = false
	return schema
}

// addOpenAI describes each route. An operation's id ends in the method that it calls, and a number if that is not the first to.
func (c components) addOpenAI(paths map[string]object) {
	text, whole, number, flag := scalar("string"), scalar("integer"), scalar("number"), scalar("boolean")
	c.addOpenAIChat()
	c["OpenAIUsage"] = record("prompt_tokens completion_tokens total_tokens", object{
		"prompt_tokens": whole, "completion_tokens": whole, "total_tokens": whole, "cost": described(scalar("number"), "In US dollars."),
		"prompt_tokens_details":     record("cached_tokens", object{"cached_tokens": whole}),
		"completion_tokens_details": record("reasoning_tokens", object{"reasoning_tokens": whole}),
	})
	c["OpenAIModel"] = record("id object created owned_by", object{"id": text, "object": among("model"), "created": whole, "owned_by": text})
	c["OpenAIError"] = record("error", object{"error": record("message type param code reason status", object{
		"message": text, "type": text, "param": either(text, scalar("null")), "code": text, "reason": text, "status": whole, "retry_after": whole, "run_id": text,
	})})
	usage, document := reference("OpenAIUsage"), record("text", object{"text": text})

	streamed := content(jsonType, reference("OpenAICompletion"))
	maps.Copy(streamed, content("text/event-stream", text))
	paths["/v1/chat/completions"] = openAIPath("Chat", "Answers a conversation. With `stream`, each event is a chunk, and the last is `[DONE]` or an `OpenAIError`.",
		reference("OpenAIChatRequest"), streamed)
	paths["/v1/embeddings"] = openAIPath("Embed", "Returns a vector for each text.",
		closed(record("model input", object{
			"model": text, "input": either(text, listOf(text)), "encoding_format": among("float", "base64"), "dimensions": whole,
			"input_type": among("document", "query"), "user": text,
		})),
		content(jsonType, record("object data usage", object{
			"object": among("list"), "model": text, "usage": usage,
			"data": listOf(record("object index embedding", object{"object": among("embedding"), "index": whole, "embedding": either(listOf(number), text)})),
		})))
	paths["/v1/rerank"] = openAIPath("Rerank", "Orders texts by how well they answer a query, the best first.",
		closed(record("model query documents", object{"model": text, "query": text, "documents": listOf(either(text, document)), "top_n": whole, "return_documents": flag})),
		content(jsonType, record("model results usage", object{
			"model": text, "usage": usage, "results": listOf(record("index relevance_score", object{"index": whole, "relevance_score": number, "document": document})),
		})))
	paths["/v1/images/generations"] = openAIPath("GenerateImage", "Draws images.",
		closed(record("model prompt", object{
			"model": text, "prompt": text, "n": whole, "size": text, "quality": text, "response_format": among("b64_json"), "output_format": text,
			"stream": object{"const": false}, "user": text, "negative_prompt": text, "aspect_ratio": text, "cfg_scale": number, "seed": whole,
		})),
		content(jsonType, record("created model data", object{
			"created": whole, "model": text, "data": listOf(record("b64_json media_type", object{"b64_json": text, "media_type": text})),
		})))
	paths["/v1/models"] = openAIPath("ListModels2", "Lists the named models, those that the connections say they serve, and the flows that the key may run.", nil,
		content(jsonType, record("object data", object{"object": among("list"), "data": listOf(reference("OpenAIModel"))})))
	one := openAIPath("ListModels3", "Returns one model of that list. Its id may hold slashes.", nil, content(jsonType, reference("OpenAIModel")))
	one["get"].(object)["parameters"] = []object{{"name": "id", "in": "path", "required": true, "schema": text}}
	paths["/v1/models/{id}"] = one
}

// openAIPath describes a POST, or a GET if there is no request.
func openAIPath(method, description string, request, replies object) object {
	failure := errorResponse()
	failure["description"], failure["content"] = "A failure, in OpenAI's shape.", content(jsonType, reference("OpenAIError"))
	operation := object{
		"operationId": "ModelService_" + method, "tags": []string{openAITag}, "description": description,
		"responses": object{"200": object{"description": "Success.", "content": replies}, "default": failure},
	}
	if request == nil {
		return object{"get": operation}
	}
	operation["requestBody"] = object{"required": true, "content": content(jsonType, request)}
	return object{"post": operation}
}

func (c components) addOpenAIChat() {
	text, whole, number, flag, anyObject := scalar("string"), scalar("integer"), scalar("number"), scalar("boolean"), scalar("object")
	part := record("type", object{
		"type": among("text", "refusal", "image_url", "file"), "text": text, "refusal": text,
		"image_url": record("url", object{"url": described(scalar("string"), "A data URL.")}),
		"file":      record("file_data", object{"filename": text, "file_data": described(scalar("string"), "A data URL, or base64.")}),
	})
	c["OpenAIMessage"] = record("role", object{
		"role": among("system", "developer", "user", "assistant", "tool"), "content": either(text, listOf(part), scalar("null")),
		"reasoning_content": text, "tool_call_id": text,
		"tool_calls": listOf(record("id function", object{
			"id":   described(scalar("string"), "It may carry the model's reasoning and signatures, and so be long. Send it back whole."),
			"type": among("function"), "function": record("name", object{"name": text, "arguments": text}),
		})),
	})
	tool := record("type function", object{"type": among("function"), "function": record("name", object{"name": text, "description": text, "parameters": anyObject})})
	c["OpenAIChatRequest"] = described(record("messages", object{
		"model":    described(scalar("string"), "`CONNECTION/MODEL_ID`, a named model or `flow/NAME`; the server's default if omitted."),
		"metadata": described(record("", object{"session_id": text, "history": among("last", "transcript")}), "How a flow is called."), "messages": listOf(reference("OpenAIMessage")),
		"max_tokens": whole, "max_completion_tokens": whole, "temperature": number, "top_p": number, "stop": either(text, listOf(text)),
		"reasoning_effort": text, "n": object{"const": 1}, "stream": flag, "stream_options": record("", object{"include_usage": flag}),
		"tools": listOf(tool), "tool_choice": either(among("auto", "none", "required"), tool), "parallel_tool_calls": flag,
		"response_format": record("type", object{"type": among("text", "json_object", "json_schema"), "json_schema": record("schema", object{"schema": anyObject})}),
	}), "Other fields go to the provider as they are, except those that ask for what cannot be returned, which are refused.")
	c["OpenAICompletion"] = record("id object created model choices usage", object{
		"id": text, "object": among("chat.completion"), "run_id": text, "sources": listOf(anyObject), "created": whole, "model": text, "usage": reference("OpenAIUsage"),
		"choices": listOf(record("index message finish_reason", object{
			"index": whole, "message": reference("OpenAIMessage"), "finish_reason": among("stop", "length", "tool_calls"),
		})),
	})
}
