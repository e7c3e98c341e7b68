// Command bifrost serves chat completions through Bifrost's core, as a peer for Headrace's benchmarks.
//
// The core is a library, so this puts the least that it can in front of it, with the HTTP and JSON libraries that the
// core uses: fasthttp and sonic. It checks no key and meters nothing. It is a module of its own, so build it with GOWORK=off.
package main

import (
	"bufio"
	"context"
	"flag"
	"log"
	"strings"

	"github.com/bytedance/sonic"
	bifrost "github.com/maximhq/bifrost/core"
	"github.com/maximhq/bifrost/core/schemas"
	"github.com/valyala/fasthttp"
)

// account has one provider, with Bifrost's default settings.
type account struct{ baseURL string }

func (account) GetConfiguredProviders() ([]schemas.ModelProvider, error) {
	return []schemas.ModelProvider{schemas.OpenAI}, nil
}

func (account) GetKeysForProvider(*context.Context, schemas.ModelProvider) ([]schemas.Key, error) {
	return []schemas.Key{{Value: "mock", Weight: 1}}, nil
}

func (a account) GetConfigForProvider(schemas.ModelProvider) (*schemas.ProviderConfig, error) {
	network := schemas.DefaultNetworkConfig
	network.BaseURL = a.baseURL
	return &schemas.ProviderConfig{NetworkConfig: network, ConcurrencyAndBufferSize: schemas.DefaultConcurrencyAndBufferSize}, nil
}

func main() {
	addr := flag.String("addr", "127.0.0.1:0", "where to listen")
	mockURL := flag.String("mock-url", "", "the model server, without /v1")
	flag.Parse()
	if *mockURL == "" {
		log.Fatal("-mock-url must be an address")
	}
	core, err := bifrost.Init(context.Background(), schemas.BifrostConfig{
		Account: account{*mockURL}, Logger: bifrost.NewDefaultLogger(schemas.LogLevelError), InitialPoolSize: schemas.DefaultInitialPoolSize,
	})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(fasthttp.ListenAndServe(*addr, func(call *fasthttp.RequestCtx) {
		if call.IsPost() { // Anything else is a probe.
			chat(core, call)
		}
	}))
}

func chat(core *bifrost.Bifrost, call *fasthttp.RequestCtx) {
	var asked struct {
		Model    string                `json:"model"`
		Messages []schemas.ChatMessage `json:"messages"`
		Stream   bool                  `json:"stream"`
	}
	if err := sonic.Unmarshal(call.PostBody(), &asked); err != nil {
		call.Error(err.Error(), fasthttp.StatusBadRequest)
		return
	}
	provider, model, _ := strings.Cut(asked.Model, "/")
	req := &schemas.BifrostChatRequest{Provider: schemas.ModelProvider(provider), Model: model, Input: asked.Messages}
	if !asked.Stream {
		if answer, failed := core.ChatCompletionRequest(context.Background(), req); failed != nil {
			reply(call, fasthttp.StatusBadGateway, failed)
		} else {
			reply(call, fasthttp.StatusOK, answer)
		}
		return
	}
	chunks, failed := core.ChatCompletionStreamRequest(context.Background(), req)
	if failed != nil {
		reply(call, fasthttp.StatusBadGateway, failed)
		return
	}
	call.SetContentType("text/event-stream")
	call.SetBodyStreamWriter(func(w *bufio.Writer) { relay(w, chunks) })
}

// relay lets chunks that are ready together share a write, as Headrace does. The driver notices what fails here.
func relay(w *bufio.Writer, chunks chan *schemas.BifrostStream) {
	for chunk := range chunks {
		data, _ := chunk.MarshalJSON()
		_, _ = w.WriteString("data: ")
		_, _ = w.Write(data)
		_, _ = w.WriteString("\n\n")
		if len(chunks) == 0 {
			_ = w.Flush()
		}
	}
	_, _ = w.WriteString("data: [DONE]\n\n")
}

func reply(call *fasthttp.RequestCtx, status int, body any) {
	data, _ := sonic.Marshal(body)
	call.SetStatusCode(status)
	call.SetContentType("application/json")
	call.SetBody(data)
}
