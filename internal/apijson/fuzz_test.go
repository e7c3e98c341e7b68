package apijson_test

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func FuzzWhatIsReadCanBeSentAndWritten(f *testing.F) {
	messages := []proto.Message{&executorv1.StartRunRequest{}, &executorv1.Step{}, &modelv1.ChatRequest{}, &registryv1.PublishRequest{}, &executorv1.File{}}
	for i, body := range []string{
		`{"flow": "f", "input": {"z": 9007199254740993, "a": [1.0, "é"]}, "wait": true, "files": ["a"], "source": {"text": "\ud83d\ude00"}}`,
		`{"state": "FAILED", "start_time": "2027-01-02T03:04:05.12Z", "duration": "1.500s", "output": null, "ports": []}`,
		`{"max_tokens": 1e2, "temperature": "-1e-7", "messages": [{"parts": [{"text": ""}, {"attachment": {"data": "AP_-"}}]}]}`,
		"\uFEFF" + `{"etags": {"a": "", "b": "2"}, "sources": [{}]}`, `{"size": "4294967295"}`,
	} {
		f.Add(uint8(i), []byte(body))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		fuzzing.Bounded(t, len(body))
		kind := messages[int(which)%len(messages)].ProtoReflect()
		read, again := kind.New().Interface(), kind.New().Interface()
		if err := apijson.Unmarshal(body, read); err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		if _, err := proto.Marshal(read); err != nil {
			t.Fatalf("%s cannot be sent on: %v", body, err)
		}
		written, err := apijson.Marshal(read)
		if err == nil {
			err = apijson.Unmarshal(written, again)
		}
		if rewritten, _ := apijson.Marshal(again); err != nil || !bytes.Equal(rewritten, written) {
			t.Fatalf("%s is written as %s, and then as %s (%v)", body, written, rewritten, err)
		}
	})
}
