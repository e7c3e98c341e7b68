package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// httpCall is a workload's request to one of the gateway's faces, and what the reply must hold.
type httpCall struct {
	path, body, want string
	headers          map[string]string
}

// httpCallOf returns false for gRPC. An input that is no text needs a flow with an input_schema, and an output its keys sorted.
func httpCallOf(w workload, through string) (httpCall, bool) {
	chat, arguments := `{"model":"flow/`+w.name+`","messages":[{"role":"user","content":`+asText(w.input)+`}]`, w.input
	if arguments[0] != '{' {
		arguments = `{"input":` + arguments + `}`
	}
	call, ok := map[string]httpCall{
		"REST":                 {path: "/v1/flows/" + w.name + "/runs", body: `{"wait":true,"input":` + w.input + `}`, want: `"output":` + w.want + `,`},
		"flow-model":           {path: "/v1/chat/completions", body: chat + `}`, want: `"content":` + asText(w.want)},
		"flow-model, streamed": {path: "/v1/chat/completions", body: chat + `,"stream":true}`, want: `"content":` + asText(w.want)},
		"mcp": {
			path: "/mcp", want: `"text":` + asText(w.want),
			body:    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + w.name + `","arguments":` + arguments + `}}`,
			headers: map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": "2025-11-25"},
		},
	}[through]
	return call, ok
}

// asText returns a JSON string as it is, and any other JSON within one.
func asText(json string) string {
	if json[0] == '"' {
		return json
	}
	return string(value.JSON(json))
}

func (p *platform) runByHTTP(ctx context.Context, client *http.Client, call httpCall) error {
	return call.send(ctx, client, p.Gateway.HTTPAddr, p.key)
}

func (call httpCall) send(ctx context.Context, client *http.Client, addr, key string) error {
	_, err := call.reply(ctx, client, addr, key)
	return err
}

// reply makes a call, which is a GET if it has no body, and returns the reply once that is checked.
func (call httpCall) reply(ctx context.Context, client *http.Client, addr, key string) ([]byte, error) {
	method := http.MethodPost
	if call.body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+addr+call.path, strings.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for name, text := range call.headers {
		request.Header.Set(name, text)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(body, []byte(call.want)) {
		err = fmt.Errorf("a run gave %.2000s", body)
	}
	return body, err
}
