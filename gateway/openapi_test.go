package gateway_test

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// namesMethod refuses every call with the name of its method.
type namesMethod struct{}

func (namesMethod) Invoke(_ context.Context, method string, _, _ any, _ ...grpc.CallOption) error {
	return fault.Refused("REACHED", "%s", strings.ReplaceAll(method, "/", "_"))
}

func (n namesMethod) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, n.Invoke(ctx, method, nil, nil)
}

func TestEveryDescribedRouteReachesItsMethod(t *testing.T) {
	c := probed(t, nil, handler(t, namesMethod{}))
	var description struct {
		Paths map[string]map[string]struct {
			OperationID string
			Security    []any
			Tags        []string
		}
	}
	text := c.do("GET /openapi.json", nil, "Authorization", "").text()
	if err := json.Unmarshal([]byte(text), &description); err != nil || len(description.Paths) == 0 {
		t.Fatalf("no paths: %v", err)
	}
	if twin := regexp.MustCompile(`"(input|outputs?|data|form)_json"`).FindString(text); twin != "" {
		t.Errorf("the description shows %s", twin)
	}
	taken := map[string]bool{}
	for template, operations := range description.Paths {
		for verb, operation := range operations {
			line := strings.ToUpper(verb) + " " + strings.NewReplacer("{", "", "}", "").Replace(template)
			if taken[operation.OperationID] {
				t.Errorf("two operations have the id %s", operation.OperationID)
			}
			taken[operation.OperationID] = true
			method := strings.TrimRight(operation.OperationID, "0123456789")
			switch {
			case operation.Security != nil && verb == "post":
				c.do(line, nil, "Authorization", "").wantError(http.StatusBadRequest, "REACHED", method)
			case operation.Security != nil:
				if r := c.do(line, nil, "Authorization", ""); r.status != http.StatusOK || !json.Valid([]byte(r.text())) {
					t.Errorf("%s gives %d, or no JSON", line, r.status)
				}
			case operation.Tags[0] == "OpenAI":
				c.do(line, strings.NewReader(openAIRequests[line])).wantFailure(http.StatusBadRequest, "reached", method)
			case line == "POST /v1/files" || strings.HasSuffix(line, ":upload"):
				c.sendForm(line, formFile("text/plain", "")+formEnd).wantError(http.StatusBadRequest, "REACHED", method)
			default:
				c.do(line, nil).wantError(http.StatusBadRequest, "REACHED", method)
			}
		}
	}
}

func TestBodiesFitTheirDescription(t *testing.T) {
	c := serve(t, handler(t, (&executor{start: func(context.Context, *executorv1.StartRunRequest) (*executorv1.Run, error) {
		return &executorv1.Run{
			Id: "r", State: executorv1.Run_WAITING, Revision: 2, OutputJson: "[1]", CreateTime: timestamppb.New(time.Unix(1e9, 5)),
			Usage:     &modelv1.Usage{InputTokens: 7},
			Approvals: []*executorv1.Approval{{State: executorv1.Approval_PENDING, FormJson: "{}"}},
		}, nil
	}}).inProcess()))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("api.json", must(jsonschema.UnmarshalJSON(c.do("GET /openapi.json", nil).body))); err != nil {
		t.Fatal(err)
	}
	check := func(place, body string) error {
		return compiler.MustCompile("api.json#/" + place + "/content/application~1json/schema").Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(body))))
	}
	const operation = "paths/~1v1~1runs/post/"
	for body, accepted := range map[string]bool{
		`{"flow": "f", "input": {"a": 1}, "wait": true, "files": ["x"], "source": {"text": ""}, "secrets": {"A": "b"}}`: true,
		`{"input_json": "1"}`: false,
		`{"files": "x"}`:      false,
		`{"session_id": "` + strings.Repeat("s", 257) + `"}`: false,
	} {
		r := c.do("POST /v1/runs", strings.NewReader(body))
		if err := check(operation+"requestBody", body); (err == nil) != accepted || (r.status == http.StatusOK) != accepted {
			t.Errorf("%s: the gateway gives %d, and the description %v", body, r.status, err)
		}
		place := "components/responses/Error"
		if accepted {
			place = operation + "responses/200"
		}
		if err := check(place, r.text()); err != nil {
			t.Errorf("the reply to %s: %v", body, err)
		}
	}
}
