package testenv

import (
	"context"
	"net"
	"os"
	"syscall"
	"testing"
)

const llamaModel = "SmolLM2-135M-Instruct"

// LlamaServer is llama.cpp's OpenAI-compatible server on a small chat model. It
// takes any API key, answers one request at a time, has a context of 4,096
// tokens, and ends an answer after 256 tokens unless the request sets a limit.
type LlamaServer struct {
	// BaseURL is the API's address, ending in /v1.
	BaseURL string
	// Model is the model's name in requests.
	Model string

	process process
}

// Llama starts a llama.cpp server that lasts until the test ends.
func Llama(t testing.TB) *LlamaServer {
	t.Helper()
	server, err := StartLlama(t.Context(), t.TempDir())
	require(t, err)
	t.Cleanup(server.Stop)
	return server
}

// StartLlama starts a llama.cpp server with its log in dir, and returns when the model is loaded.
func StartLlama(ctx context.Context, dir string) (*LlamaServer, error) {
	program, err := FindProgram("llama-server")
	if err != nil {
		return nil, err
	}
	weights := cachePath("models", llamaModel+".gguf")
	if _, err := os.Stat(weights); err != nil {
		return nil, &MissingError{Name: "the model " + llamaModel}
	}
	ports, err := freePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	if dir, err = makeDir(dir); err != nil {
		return nil, err
	}
	url := "http://" + net.JoinHostPort(loopback, ports[0])
	s := &LlamaServer{
		BaseURL: url + "/v1",
		Model:   llamaModel,
		process: process{
			program: program,
			args: []string{
				"--model", weights, "--alias", llamaModel,
				"--host", loopback, "--port", ports[0], "--offline", "--no-webui",
				"--ctx-size", "4096", "--n-predict", "256",
				// Requests that share a batch can change each other's answers.
				"--parallel", "1",
				// Several threads spin while they wait for each other, which is
				// very slow on a machine that other tests keep busy.
				"--threads", "1",
			},
			dir:   dir,
			quit:  syscall.SIGKILL,
			ready: answersOK(url + "/health"),
		},
	}
	if err := s.process.start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Stop kills the server. It may be called more than once.
func (s *LlamaServer) Stop() {
	s.process.stop()
}
