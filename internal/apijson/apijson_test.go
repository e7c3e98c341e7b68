package apijson_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/fault"
)

func moment() *timestamppb.Timestamp {
	return timestamppb.New(time.Date(2027, 1, 2, 3, 4, 5, 120e6, time.UTC))
}

func TestMarshal(t *testing.T) {
	detailed := fault.Invalid("BAD", "no")
	detailed.Details = []proto.Message{&errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: "id"}}}}
	for want, message := range map[string]proto.Message{
		`{"approvals":[]}`: &executorv1.Run{},
		`{"runs":[]}`:      &executorv1.ListRunsResponse{},
		`{"faults":[]}`:    &registryv1.ValidateResponse{},
		`{}`:               &executorv1.Step{},
		`{"input":null}`:   &executorv1.Step{InputJson: "null"},
		`{"input":"x"}`:    &executorv1.Step{Input: structpb.NewStringValue("x")},
		`{"input":3.0}`:    &executorv1.Step{Input: structpb.NewNumberValue(3), InputJson: "3.0"},
		`{"state":99}`:     &executorv1.Step{State: 99},
		`{"steps":[{"state":"FAILED","start_time":"2027-01-02T03:04:05.12Z","duration":"1.500s","output":{"z":9007199254740993,"a":["<é>"]}}]}`: &executorv1.ListStepsResponse{
			Steps: []*executorv1.Step{{
				State: executorv1.Step_FAILED, StartTime: moment(), Duration: durationpb.New(1500 * time.Millisecond),
				OutputJson: "{\"z\": 9007199254740993,\n \"a\": [\"<é>\"]}",
			}},
		},
		`{"etags":{"a":"","b":"2","c":"3"}}`: &registryv1.PublishRequest{Etags: map[string]string{"c": "3", "a": "", "b": "2"}},
		`{"code":3,"message":"no","details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"BAD","domain":"headrace.dev"},` +
			`{"@type":"type.googleapis.com/google.rpc.BadRequest","field_violations":[{"field":"id"}]}]}`: detailed.GRPCStatus().Proto(),
	} {
		if got, err := apijson.Marshal(message); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestMarshalRefusesATwinThatIsNotJSON(t *testing.T) {
	if got, err := apijson.Marshal(&executorv1.Run{OutputJson: `1,"id":"x"`}); err == nil {
		t.Errorf("got %s, want an error", got)
	}
}

func TestAgreesWithProtojson(t *testing.T) {
	for _, message := range []proto.Message{
		&modelv1.ChatRequest{
			MaxTokens: proto.Int32(0), Temperature: proto.Float64(1e-7), OptionsJson: `{"a":1}`,
			Messages: []*modelv1.Message{{Parts: []*modelv1.Part{
				{Content: &modelv1.Part_Text{Text: "\x00\"\n😀"}},
				{Content: &modelv1.Part_Attachment{Attachment: &modelv1.Attachment{Data: []byte{0, 255, 254}}}},
			}}},
		},
		&flowv1.Pinned{Revision: -3, Links: map[string]int32{"a.b": 2}},
		&executorv1.Step{State: executorv1.Step_WAITING, StartTime: moment(), Duration: durationpb.New(time.Nanosecond), Ports: []string{"a", "b"}},
		&executorv1.File{Size: 1<<32 - 1},
		&errdetails.QuotaFailure_Violation{QuotaValue: 9007199254740993},
	} {
		ours, _ := apijson.Marshal(message)
		read := message.ProtoReflect().New().Interface()
		if err := protojson.Unmarshal(ours, read); err != nil || !proto.Equal(read, message) {
			t.Errorf("protojson reads %s as %v, %v", ours, read, err)
		}
		theirs, _ := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
		if err := apijson.Unmarshal(theirs, read); err != nil || !proto.Equal(read, message) {
			t.Errorf("%s is read as %v, %v", theirs, read, err)
		}
	}
}

func TestUnmarshal(t *testing.T) {
	for body, want := range map[string]proto.Message{
		"":                        &executorv1.StartRunRequest{},
		"\uFEFF {\"wait\":true} ": &executorv1.StartRunRequest{Wait: true},
		`{"input": {"z":9007199254740993,"a":1.0,"z":2} }`: &executorv1.StartRunRequest{InputJson: `{"z":9007199254740993,"a":1.0,"z":2}`},
		`{"input":null,"files":null,"source":null}`:        &executorv1.StartRunRequest{InputJson: "null"},
		`{"state":"FAILED","page_size":1e2}`:               &executorv1.ListRunsRequest{State: executorv1.Run_FAILED, PageSize: 100},
	} {
		got := want.ProtoReflect().New().Interface()
		if err := apijson.Unmarshal([]byte(body), got); err != nil || !proto.Equal(got, want) {
			t.Errorf("%s: got %v, %v", body, got, err)
		}
	}
}

func TestUnmarshalSaysWhatIsWrong(t *testing.T) {
	start := &executorv1.StartRunRequest{}
	for _, c := range []struct {
		into       proto.Message
		body, want string
	}{
		{start, `{"sessionId":"s"}`, `unknown field "sessionId"; did you mean "session_id"?`},
		{start, `{"input_json":"1"}`, `unknown field "input_json"; choose from flow, source, secrets, input, session_id`},
		{start, `{"wait":"yes"}`, `wait: expected true or false, not a string`},
		{start, `{"wait":true,"wait":false}`, `the field "wait" is given twice`},
		{start, `{"files":["a",null]}`, `files[1]: expected a string, not null`},
		{start, `{"secrets":{"K":1234}}`, `secrets["K"]: expected a string, not a number`},
		{start, `[]`, `expected an object, not a list`},
		{start, "{\n \"é\"", `unknown field "é"`},
		{start, "{\n \"input\": [\"é\", oops]}", `the body is not valid JSON: line 2, column 17: invalid character 'o'`},
		{start, `{"input":`, `the body is not valid JSON: line 1, column 10: it ends too early`},
		{start, `{"input":` + strings.Repeat("[", 20_000), `the body is nested far deeper than a value may be (--max-nesting)`},
		{start, `{} {}`, `the body is not valid JSON: line 1, column 4: unexpected text after the object`},
		{start, "{\"input\":\"\xff\"}", `the body is not valid JSON: line 1, column 11: invalid UTF-8`},
		{&registryv1.PublishRequest{}, `{"sources":[{},{"txt":""}]}`, `sources[1]: unknown field "txt"; did you mean "text"?`},
		{&executorv1.ListRunsRequest{}, `{"page_size":1.5}`, `page_size: "1.5" is not a valid int32`},
		{&executorv1.ListRunsRequest{}, `{"page_size":2147483648}`, `page_size: "2147483648" is not a valid int32`},
		{&executorv1.ListRunsRequest{}, `{"state":"failed"}`, `state: unknown value "failed"; did you mean "FAILED"?`},
		{&executorv1.Step{}, `{"duration":"soon"}`, `duration: "soon" is not a valid Duration`},
		{&executorv1.Event{}, `{"text":{},"run":{}}`, `run: cannot be given together with "text"`},
	} {
		err := apijson.Unmarshal([]byte(c.body), c.into)
		if fault.Reason(err) != "INVALID_REQUEST" || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s:\n got %v\nwant %s", c.body, err, c.want)
		}
	}
}

func BenchmarkMarshalRun(b *testing.B) {
	output := `"` + strings.Repeat("x", 200) + `"`
	run := &executorv1.Run{
		Id: "01JABCDEFGHJKMNPQRSTVWXYZ0", State: executorv1.Run_SUCCEEDED, Flow: "triage", Revision: 3,
		OutputJson: output, OutputsJson: `{"Done":` + output + `}`, CreateTime: moment(), EndTime: moment(),
	}
	for name, marshal := range map[string]func(proto.Message) ([]byte, error){"apijson": apijson.Marshal, "protojson": protojson.Marshal} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := marshal(run); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkUnmarshalStartRun(b *testing.B) {
	body := []byte(`{"input":{"text":"` + strings.Repeat("x", 190) + `"},"wait":true}`)
	for name, unmarshal := range map[string]func([]byte, proto.Message) error{"apijson": apijson.Unmarshal, "protojson": protojson.Unmarshal} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := unmarshal(body, &executorv1.StartRunRequest{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
