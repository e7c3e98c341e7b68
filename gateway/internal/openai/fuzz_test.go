package openai

import (
	"errors"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzRequests(f *testing.F) {
	outline, _ := pack([]*modelv1.Part{{Content: &modelv1.Part_Reasoning{Reasoning: "hm"}, Seal: &modelv1.Seal{Data: []byte("s")}}, textPart("t"), callPart(&modelv1.ToolCall{Id: "c"})})
	for _, body := range []string{
		`{"model": "m", "stop": "x", "n": 1.0, "seed": 3, "max_tokens": 5, "tool_choice": {"type": "function", "function": {"name": "f"}},
			"tools": [{"type": "function", "function": {"name": "f", "parameters": {}}}], "response_format": {"type": "json_schema", "json_schema": {"schema": {}}},
			"messages": [{"role": "assistant", "content": "t", "tool_calls": [{"id": "c` + outline + `", "function": {"name": "f"}}]}, {"role": "tool", "tool_call_id": "c", "content": "r"}]}`,
		`{"metadata": {"session_id": "s", "history": "transcript"}, "messages": [{"role": "system", "content": "s"}, {"role": "user", "content": [{"type": "text", "text": "{\"q\": 1}"},
			{"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}, {"type": "file", "file": {"filename": "a", "file_data": "data:,a%20b"}}]}]}`,
		`{"model": "m", "input": ["a", "b"], "dimensions": 3, "encoding_format": "base64"}`,
	} {
		f.Add([]byte(body), []byte{}, "")
		f.Add([]byte(body), []byte{0, 9, 0, 0}, "data:text/plain;charset=x,y")
	}
	schema, _ := value.Parse([]byte(`{"type": "object", "properties": {"q": {"type": "string"}}}`))
	f.Fuzz(func(t *testing.T, body, edits []byte, text string) {
		if parsed, err := value.Parse(body); err == nil && len(edits) > 0 {
			fuzzing.Rewire(parsed, edits, text)
			body = value.JSON(parsed)
		}
		fuzzing.Bounded(t, len(body))
		accepted := func(err error) bool {
			if field, ok := errors.AsType[fieldError](err); ok {
				fuzzing.Refusal(t, wire.Invalid("%v", field))
			} else if err != nil {
				fuzzing.Refusal(t, err)
			}
			return err == nil
		}
		accepted(new(embedRequest).read(body))
		var asked chatRequest
		if !accepted(decode(body, &asked)) {
			return
		}
		for _, schema := range []*value.Object{nil, schema.(*value.Object)} {
			if call, err := asked.call(http.Header{}, schema); accepted(err) && !jsontext.Value(value.JSON(call.Input)).IsValid() {
				t.Fatalf("%s gives a flow the input %q", body, call.Input)
			}
		}
		if req, err := asked.neutral(); accepted(err) {
			if _, err := proto.Marshal(req); err != nil || len(req.GetMessages()) == 0 {
				t.Fatalf("%s gives a request that cannot be sent: %v", body, err)
			}
			for _, field := range []string{req.GetOptionsJson(), req.GetOutputSchemaJson()} {
				if v := jsontext.Value(field); field != "" && (!v.IsValid() || v.Kind() != '{') {
					t.Fatalf("%s gives %q, which is no object", body, field)
				}
			}
		}
	})
}
