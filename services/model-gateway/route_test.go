package modelgateway_test

import (
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func address(url string) string { return strings.TrimPrefix(url, "http://") }

func TestModelIsSplitAtTheFirstSlash(t *testing.T) {
	server := scripted.New(t)
	client := environment(server.BaseURL + "/").start(t)
	for i, c := range []struct{ model, sent string }{{"", "small"}, {"openai/meta/llama:8b", "meta/llama:8b"}} {
		chat(in(t, auth.DefaultWorkspace), client, question(c.model, "hi")).wantAnswer(t, "HI")
		if got := server.Requests()[i].JSON["model"]; got != c.sent {
			t.Errorf("model %q was sent as %v, want %s", c.model, got, c.sent)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	server := scripted.New(t)
	for name, c := range map[string]struct {
		setup                  setup
		model, reason, mention string
	}{
		"no model":           {setup{}, "", "MODEL_NOT_CONFIGURED", "HEADRACE_MODEL"},
		"bad default":        {setup{defaultModel: "gpt"}, "", "MODEL_NOT_CONFIGURED", `HEADRACE_MODEL is "gpt"`},
		"no slash":           {setup{}, "gpt", "MODEL_NOT_FOUND", "CONNECTION/MODEL_ID"},
		"no id":              {setup{}, "openai/", "INVALID_MODEL", "CONNECTION/MODEL_ID"},
		"no key":             {setup{}, "openai/m", "MODEL_NOT_CONFIGURED", "OPENAI_API_KEY"},
		"key is needed":      {setup{env: map[string]string{"OPENAI_BASE_URL": server.BaseURL}}, "openai/m", "MODEL_AUTH", "OPENAI_API_KEY"},
		"bad address":        {environment("localhost/v1"), "openai/m", "MODEL_NOT_CONFIGURED", "OPENAI_BASE_URL"},
		"unknown connection": {environment(server.BaseURL), "mine/m", "CONNECTION_NOT_FOUND", `"mine"`},
		"not a model server": {setup{connections: connections{"default/shop": held("http", server.URL, "")}}, "shop/m", "INVALID_MODEL", "type http"},
	} {
		t.Run(name, func(t *testing.T) {
			chat(in(t, auth.DefaultWorkspace), c.setup.start(t), question(c.model, "hi")).wantFault(t, c.reason, c.mention)
		})
	}
}

func TestOwnConnectionWinsAndGetsNothingOfTheEnvironment(t *testing.T) {
	operators, own := scripted.New(t), scripted.New(t)
	s := environment(operators.BaseURL)
	s.connections, s.allow = connections{"default/openai": held("openai", own.BaseURL, "")}, []string{address(own.URL)}

	chat(in(t, auth.DefaultWorkspace), s.start(t), question("", "hi")).wantFault(t, "MODEL_AUTH", "secret_env")
	if got := own.Requests()[0].Header.Get("Authorization"); got != "" || len(operators.Requests()) > 0 {
		t.Errorf("the workspace's server got the key %q, and the operator's %d requests", got, len(operators.Requests()))
	}
}

func TestEnvironmentServesOnlyTheDefaultWorkspace(t *testing.T) {
	server := scripted.New(t)
	chat(in(t, "acme"), environment(server.BaseURL).start(t), question("", "hi")).wantFault(t, "CONNECTION_NOT_FOUND", "publish one")
	if n := len(server.Requests()); n > 0 {
		t.Errorf("the operator's server got %d requests", n)
	}
}

func TestPinnedConnection(t *testing.T) {
	older, current := scripted.New(t, scripted.Entry{Text: "older"}), scripted.New(t, scripted.Entry{Text: "current"})
	s := environment(current.BaseURL)
	s.allow = []string{address(older.URL), address(current.URL)}
	s.connections = connections{
		"default/openai@1": held("local", older.BaseURL, scripted.APIKey),
		"default/openai":   held("local", current.BaseURL, scripted.APIKey),
	}
	client, req := s.start(t), question("openai/m", "hi")

	req.Origin = &modelv1.Origin{ConnectionRef: "openai@1"}
	chat(in(t, auth.DefaultWorkspace), client, req).wantAnswer(t, "older")
	req.Origin.ConnectionRef = "openai@7"
	chat(in(t, auth.DefaultWorkspace), client, req).wantFault(t, "CONNECTION_NOT_FOUND", "openai@7")
}

func TestRegistryOutageIsNotAMissingConnection(t *testing.T) {
	s := environment(scripted.New(t).BaseURL)
	s.connections = connections{"default/openai": nil}
	if err := chat(in(t, auth.DefaultWorkspace), s.start(t), question("", "hi")).err; status.Code(err) != codes.Unavailable {
		t.Errorf("got %v, want UNAVAILABLE", err)
	}
}

func TestOwnConnectionIsDialledThroughTheGuard(t *testing.T) {
	server := scripted.New(t)
	s := setup{connections: connections{"acme/mine": held("local", server.BaseURL, scripted.APIKey)}}
	chat(in(t, "acme"), s.start(t), question("mine/m", "hi")).wantFault(t, "EGRESS_DENIED", "--egress-allow")
	s.allow = []string{address(server.URL)}
	chat(in(t, "acme"), s.start(t), question("mine/m", "hi")).wantAnswer(t, "HI")
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := scripted.New(t)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.BaseURL+"/chat/completions", http.StatusTemporaryRedirect)
	})
	chat(in(t, auth.DefaultWorkspace), environment(server.URL).start(t), question("", "hi")).wantFault(t, "MODEL_ERROR", "redirect")
	if n := len(other.Requests()); n > 0 {
		t.Errorf("the other origin got %d requests", n)
	}
}

func TestServerThatIsDown(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	chat(in(t, auth.DefaultWorkspace), environment(server.URL).start(t), question("", "hi")).wantFault(t, "MODEL_UNREACHABLE", "OPENAI_BASE_URL")
}
