package kinds

import (
	"encoding/base64"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// RecordedAnswer returns what a model said, given the value that was recorded for the call.
func RecordedAnswer(recorded value.Value) (text, finish string, calls []*modelv1.ToolCall) {
	// Only an agent records the message. For others the field holds what they read from the text.
	var message modelv1.Message
	if encoded, err := base64.StdEncoding.DecodeString(value.Text(value.Field(recorded, "3"))); err == nil && proto.Unmarshal(encoded, &message) == nil {
		for _, part := range message.GetParts() {
			if call := part.GetToolCall(); call != nil {
				calls = append(calls, call)
			}
		}
	}
	return value.Text(value.Field(recorded, "0")), value.Text(value.Field(recorded, "1")), calls
}
