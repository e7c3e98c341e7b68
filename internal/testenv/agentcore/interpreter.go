package agentcore

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// PublicInterpreter is the one interpreter that the fake has beside AWS's own.
const PublicInterpreter = "open-k1L2m3N4o5"

// Interpreter is a fake of AgentCore Code Interpreter. It runs nothing: code and commands print their own text,
// unless that holds "fail", and a task runs until it is stopped.
type Interpreter struct {
	URL string

	mu       sync.Mutex
	sessions map[string]*session
	tokens   map[string]string
}

type session struct {
	interpreter string
	ended       bool
	files       map[string][]byte
	tasks       map[string]*task
}

type task struct{ command, status string }

type call struct {
	Name, ClientToken     string
	SessionTimeoutSeconds *int
	Arguments             toolArguments
}

// refusal is an error of the API.
type refusal struct {
	status        int
	kind, message string
}

func invalid(message string) *refusal {
	return &refusal{http.StatusBadRequest, "ValidationException", message}
}

// NewInterpreter starts a fake that lasts until the test ends.
func NewInterpreter(t testing.TB) *Interpreter {
	f, mux := &Interpreter{sessions: map[string]*session{}, tokens: map[string]string{}}, http.NewServeMux()
	mux.Handle("PUT /code-interpreters/{id}/sessions/start", f.handle(f.start))
	mux.Handle("PUT /code-interpreters/{id}/sessions/stop", f.handle(f.stop))
	mux.Handle("POST /code-interpreters/{id}/tools/invoke", f.handle(f.invoke))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Active is how many sessions have not ended.
func (f *Interpreter) Active() (count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.sessions {
		if !s.ended {
			count++
		}
	}
	return count
}

// Expire ends every session.
func (f *Interpreter) Expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.sessions {
		s.ended = true
	}
}

func (f *Interpreter) handle(operation func(http.ResponseWriter, *http.Request, call) *refusal) http.HandlerFunc {
	id, secret, _ := strings.Cut(Secret, ":")
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		decoder := json.NewDecoder(strings.NewReader(string(body)))
		decoder.DisallowUnknownFields()
		var in call
		refused := invalid("the request does not fit the API model")
		if err := (providers.AWSIdentity{KeyID: id, Secret: secret, Region: Region}).Verify(r, body, "bedrock-agentcore"); err != nil {
			refused = &refusal{http.StatusForbidden, "AccessDeniedException", err.Error()}
		} else if name := r.PathValue("id"); name != "aws.codeinterpreter.v1" && name != PublicInterpreter {
			refused = &refusal{http.StatusNotFound, "ResourceNotFoundException", "Code interpreter not found"}
		} else if decoder.Decode(&in) == nil && (in.ClientToken == "" || len(in.ClientToken) >= 33) {
			f.mu.Lock()
			refused = operation(w, r, in)
			f.mu.Unlock()
		}
		if refused != nil {
			w.Header().Set("X-Amzn-Errortype", refused.kind)
			w.WriteHeader(refused.status)
			_ = json.NewEncoder(w).Encode(object{"message": refused.message})
		}
	}
}

func (f *Interpreter) start(w http.ResponseWriter, r *http.Request, in call) *refusal {
	if life := in.SessionTimeoutSeconds; life != nil && (*life < 1 || *life > 28_800) {
		return invalid("sessionTimeoutSeconds is out of range")
	}
	id, repeated := f.tokens[in.ClientToken]
	if !repeated || in.ClientToken == "" {
		id = rand.Text()
		f.tokens[in.ClientToken], f.sessions[id] = id, &session{interpreter: r.PathValue("id"), files: map[string][]byte{}, tasks: map[string]*task{}}
	}
	_ = json.NewEncoder(w).Encode(object{"codeInterpreterIdentifier": r.PathValue("id"), "sessionId": id})
	return nil
}

func (f *Interpreter) session(r *http.Request, id string) (*session, *refusal) {
	if s := f.sessions[id]; s != nil && s.interpreter == r.PathValue("id") {
		return s, nil
	}
	return nil, &refusal{http.StatusNotFound, "ResourceNotFoundException", "Session not found"}
}

func (f *Interpreter) stop(w http.ResponseWriter, r *http.Request, _ call) *refusal {
	id := r.URL.Query().Get("sessionId")
	s, refused := f.session(r, id)
	if refused != nil {
		return refused
	}
	if s.ended {
		return &refusal{http.StatusConflict, "ConflictException", "The session is already terminated"}
	}
	s.ended = true
	_ = json.NewEncoder(w).Encode(object{"sessionId": id})
	return nil
}

func (f *Interpreter) invoke(w http.ResponseWriter, r *http.Request, in call) *refusal {
	s, refused := f.session(r, r.Header.Get("X-Amzn-Code-Interpreter-Session-Id"))
	if refused != nil {
		return refused
	}
	if s.ended {
		return invalid("The code interpreter session is not active")
	}
	if !in.Arguments.fit(in.Name) {
		return invalid("the arguments do not fit the tool")
	}
	payload, _ := json.Marshal(s.use(in.Name, in.Arguments))
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	_, _ = w.Write(providers.AWSFrame("event", "result", payload))
	return nil
}
