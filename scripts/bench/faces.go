package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// httpCall is a workload's request to one of the gateway's faces, and what the reply must hold.
type httpCall struct {
	path, body, want string
	headers          map[string]string
}

// httpCallOf returns false for gRPC. The faces other than REST take a workload whose input and output are texts.
func httpCallOf(w workload, through string) (httpCall, bool) {
	call, ok := map[string]httpCall{
		"REST": {path: "/v1/flows/" + w.name + "/runs", body: `{"wait":true,"input":` + w.input + `}`, want: `"output":` + w.want + `,`},
		"flow-model": {
			path: "/v1/chat/completions", want: `"content":` + w.want,
			body: `{"model":"flow/` + w.name + `","messages":[{"role":"user","content":` + w.input + `}]}`,
		},
		"mcp": {
			path: "/mcp", want: `"text":` + w.want,
			body:    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + w.name + `","arguments":{"input":` + w.input + `}}}`,
			headers: map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": "2025-11-25"},
		},
	}[through]
	return call, ok
}

func (p *platform) runByHTTP(ctx context.Context, client *http.Client, call httpCall) error {
	return call.send(ctx, client, p.Gateway.HTTPAddr, p.key)
}

func (call httpCall) send(ctx context.Context, client *http.Client, addr, key string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+addr+call.path, strings.NewReader(call.body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for name, value := range call.headers {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(body, []byte(call.want)) {
		err = fmt.Errorf("a run gave %.2000s", body)
	}
	return err
}
