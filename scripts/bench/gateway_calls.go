package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// chatModel is one that has a price, so that Headrace and LiteLLM work out each call's cost.
const chatModel = "openai/gpt-4o-mini"

var (
	chatPrompt = strings.Repeat("word ", 40)
	chatClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: pacedCallers}}
)

// chatServer is a running gateway, or the mock, which has no process of its own.
type chatServer struct {
	url, key string
	pid      int
	stop     func()
	// platform is nil for a peer.
	platform *platform
}

func (s *chatServer) post(ctx context.Context, model string, stream bool) ([]byte, error) {
	body := `{"model":"` + model + `","stream":` + strconv.FormatBool(stream) + `,"messages":[{"role":"user","content":"` + chatPrompt + `"}]}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v1/chat/completions", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := chatClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (s *chatServer) call(ctx context.Context) error {
	reply, err := s.post(ctx, chatModel, false)
	if err == nil && !bytes.Contains(reply, []byte(`"content":"`+mockAnswer+`"`)) {
		err = fmt.Errorf("a call gave %.500s", reply)
	}
	return err
}

func (s *chatServer) streamByHTTP(ctx context.Context, model string) error {
	events, err := s.post(ctx, model, true)
	if err == nil && (bytes.Count(events, []byte(`"content":"`+mockToken+`"`)) != mockTokens || !bytes.HasSuffix(events, []byte("[DONE]\n\n"))) {
		err = fmt.Errorf("a stream gave %.500s", events)
	}
	return err
}

func (s *chatServer) streamByGRPC(ctx context.Context, model string) error {
	question := &modelv1.Message{Role: "user", Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: chatPrompt}}}}
	stream, err := modelv1.NewModelServiceClient(rpc.WithKey(s.platform.Conn(), s.key)).Chat(ctx, &modelv1.ChatRequest{Model: model, Messages: []*modelv1.Message{question}})
	var text strings.Builder
	for err == nil {
		var chunk *modelv1.ChatChunk
		chunk, err = stream.Recv()
		text.WriteString(chunk.GetText())
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if text.String() != strings.Repeat(mockToken, mockTokens) {
		return fmt.Errorf("a stream gave %.500s", &text)
	}
	return nil
}

// cpuMicros is the CPU time that the server has used, in the kernel too; 0 for the mock. It needs Linux.
func (s *chatServer) cpuMicros() (float64, error) {
	if s.pid == 0 {
		return 0, nil
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid))
	if err != nil {
		return 0, err
	}
	const userField, microsPerTick = 11, 1e4
	var user, system float64
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	_, err = fmt.Sscan(strings.Join(fields[userField:], " "), &user, &system)
	return (user + system) * microsPerTick, err
}
