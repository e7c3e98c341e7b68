package gateway_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/metadata"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
)

const startRun = "POST /v1/flows/f/runs"

func echo(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	return &executorv1.Run{State: executorv1.Run_SUCCEEDED, Flow: req.GetFlow(), OutputJson: req.GetInputJson()}, nil
}

func TestValuesKeepTheirDigitsAndOrder(t *testing.T) {
	bothWays(t, &executor{start: echo}, func(c client) {
		for _, v := range []string{`{"z":9007199254740993,"a":[3,3.0,1e400,0.10]}`, `"Zoë <b>"`, `null`, `false`} {
			// curl -d sends this type.
			c.do(startRun, strings.NewReader(`{"input": `+v+`}`), "Content-Type", "application/x-www-form-urlencoded").
				wantBody(`{"state":"SUCCEEDED","flow":"f","output":` + v + `,"approvals":[]}` + "\n")
		}
	})
}

func TestPathsAreUnescapedOnce(t *testing.T) {
	c := serve(t, handler(t, (&executor{start: echo}).inProcess()))
	for path, flow := range map[string]string{"caf%C3%A9%20menu": "café menu", "f@prod": "f@prod", "f%40prod": "f@prod", "a%2520b": "a%20b"} {
		c.do("POST /v1/flows/"+path+"/runs", nil).wantBody(`{"state":"SUCCEEDED","flow":"` + flow + `","approvals":[]}` + "\n")
	}
}

func TestQueryParametersReachTheService(t *testing.T) {
	e := &executor{list: func(req *executorv1.ListRunsRequest) *executorv1.ListRunsResponse {
		if req.GetPageSize() == 0 {
			return &executorv1.ListRunsResponse{}
		}
		return &executorv1.ListRunsResponse{Runs: []*executorv1.Run{{State: req.GetState(), Revision: req.GetPageSize()}}}
	}}
	bothWays(t, e, func(c client) {
		c.do("GET /v1/runs", nil).wantBody(`{"runs":[]}` + "\n")
		c.do("GET /v1/runs?state=WAITING&page_size=7", nil).wantBody(`{"runs":[{"state":"WAITING","revision":7,"approvals":[]}]}` + "\n")
	})
}

func TestBadRequestsNameTheCause(t *testing.T) {
	bothWays(t, &executor{}, func(c client) {
		for _, bad := range []struct{ line, body, words string }{
			{startRun, `{"inptu": 1}`, `unknown field "inptu"; did you mean "input"?`},
			{startRun, `{"input_json": "1"}`, `unknown field "input_json"`},
			{startRun, `{"source": {"txet": ""}}`, `source: unknown field "txet"`},
			{startRun, `{"wait": "yes"}`, "wait: expected true or false"},
			{startRun, "{\n\"input\": }", "line 2, column 10"},
			{startRun, `{"request_id": "` + strings.Repeat("x", 257) + `"}`, "request_id: "},
			{startRun + "?wait=true", "", "takes it in the JSON body"},
			{"POST /v1/flows/%FF/runs", "", "not valid UTF-8"},
			{"GET /v1/runs?pagesize=1", "", `did you mean "page_size"?`},
			{"GET /v1/runs?page_size=many", "", "page_size"},
			{"GET /v1/runs?page_size=-1", "", "page_size"},
			{"GET /v1/runs?state=DONE", "", "DONE"},
			{"GET /v1/runs?flow=%FF", "", "not valid UTF-8"},
			{"GET /v1/runs?flow=%zz", "", "malformed"},
		} {
			c.do(bad.line, strings.NewReader(bad.body)).wantError(http.StatusBadRequest, "INVALID_REQUEST", bad.words)
		}
	})
}

func TestBodiesAreLimited(t *testing.T) {
	padded := func(size int) *strings.Reader { return strings.NewReader("{}" + strings.Repeat(" ", size-2)) }
	bothWays(t, &executor{start: echo}, func(c client) {
		c.do(startRun, padded(requestBytes)).wantBody(`{"state":"SUCCEEDED","flow":"f","approvals":[]}` + "\n")
		ofUnknownLength := io.MultiReader(padded(requestBytes + 1))
		for _, body := range []io.Reader{padded(requestBytes + 1), padded(4 * requestBytes), ofUnknownLength} {
			c.do(startRun, body).wantError(http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", "--max-request-bytes")
		}
	})
}

func TestCallsNeedAKey(t *testing.T) {
	bothWays(t, &executor{}, func(c client) {
		for _, line := range []string{startRun, "GET /v1/runs/r/events", "GET /v1/files/f"} {
			for header, reason := range map[string]string{"": "KEY_MISSING", "Basic editor": "KEY_MISSING", "Bearer other": "KEY_INVALID"} {
				r := c.do(line, nil, "Authorization", header)
				r.wantError(http.StatusUnauthorized, reason, "key")
				r.wantHeader("WWW-Authenticate", `Bearer realm="headrace"`)
			}
		}
		if r := c.do(startRun, nil, "Authorization", "Bearer clé"); r.status != http.StatusUnauthorized {
			c.Errorf("a key that is not ASCII gives %d %s", r.status, r.text())
		}
		c.do(startRun, nil, "Authorization", "Bearer viewer").wantError(http.StatusForbidden, "ROLE_DENIED", "editor or caller")
	})
}

func TestOnlyTheKeyIsPassedOn(t *testing.T) {
	e := &executor{start: func(ctx context.Context, _ *executorv1.StartRunRequest) (*executorv1.Run, error) {
		md, _ := metadata.FromIncomingContext(ctx)
		for name, values := range md {
			if strings.Contains(strings.Join(values, " "), "other") {
				t.Errorf("the service got %s: %q", name, values)
			}
		}
		if _, ok := ctx.Deadline(); ok {
			t.Error("the caller set a deadline")
		}
		return &executorv1.Run{Id: auth.From(ctx).Workspace}, nil
	}}
	bothWays(t, e, func(c client) {
		c.do(startRun, nil, "Grpc-Metadata-Headrace-Principal", "other admin k", "Headrace-Service", "other",
			"X-Forwarded-For", "other", "Grpc-Timeout", "1H").wantBody(`{"id":"w","approvals":[]}` + "\n")
	})
}
