// Package agentcore has fakes of AWS AgentCore Memory and Code Interpreter that refuse what their API model forbids.
package agentcore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// The one memory that the fake has, and the secret and region of a connection to it.
const (
	MemoryID   = "support-a1B2c3D4e5"
	StrategyID = "facts-f6G7h8I9j0"
	Secret     = "AKIAEXAMPLEEXAMPLE00:not-a-real-key"
	Region     = "eu-west-1"
	// pageSize is below what callers ask for, as a page of the service may be.
	pageSize = 7
)

var (
	sessionID = regexp.MustCompile(`^[a-zA-Z0-9][\w-]{0,99}$`)
	actorID   = regexp.MustCompile(`^[a-zA-Z0-9][\w/:-]{0,254}$`)
)

// Memory is the fake. It makes a long-term record of each text of a user at once.
type Memory struct {
	URL string
	// Created, if set, is called after an event is stored and before that is answered.
	Created func(*http.Request)

	mu     sync.Mutex
	events []event
	tokens map[string]event
}

type event struct {
	ID        string  `json:"eventId"`
	Actor     string  `json:"actorId"`
	Session   string  `json:"sessionId"`
	Timestamp float64 `json:"eventTimestamp"`
	Payload   []struct {
		Conversational *struct {
			Role    string `json:"role"`
			Content struct {
				Text string `json:"text"`
			} `json:"content"`
		} `json:"conversational,omitempty"`
		Blob any `json:"blob,omitempty"`
	} `json:"payload,omitempty"`
}

type request struct {
	event
	ClientToken, NextToken, Namespace string
	IncludePayloads                   bool
	MaxResults                        *int
	SearchCriteria                    struct {
		SearchQuery, MemoryStrategyID string
		TopK                          int
	}
}

// NewMemory starts a fake that lasts until the test ends.
func NewMemory(t testing.TB) *Memory {
	m, mux := &Memory{tokens: map[string]event{}}, http.NewServeMux()
	const session = " /memories/{memory}/actor/{actor}/sessions/{session}"
	mux.Handle("POST /memories/{memory}/events", m.handle(m.create))
	mux.Handle("POST /memories/{memory}/retrieve", m.handle(m.retrieve))
	mux.Handle("POST"+session, m.handle(m.list))
	mux.Handle("DELETE"+session+"/events/{event}", m.handle(m.delete))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Events is how many events the fake holds.
func (m *Memory) Events() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.events)
}

func (m *Memory) handle(operation func(*http.Request, request) (int, any)) http.HandlerFunc {
	id, secret, _ := strings.Cut(Secret, ":")
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		decoder := json.NewDecoder(strings.NewReader(cmp.Or(string(body), "{}")))
		decoder.DisallowUnknownFields()
		var in request
		status, reply := http.StatusBadRequest, any("the request does not fit the API model")
		if err := (providers.AWSIdentity{KeyID: id, Secret: secret, Region: Region}).Verify(r, body, "bedrock-agentcore"); err != nil {
			status, reply = http.StatusForbidden, err.Error()
		} else if r.PathValue("memory") != MemoryID {
			status, reply = http.StatusNotFound, "Memory not found"
		} else if decoder.Decode(&in) == nil && (in.MaxResults == nil || *in.MaxResults >= 1 && *in.MaxResults <= 100) {
			m.mu.Lock()
			status, reply = operation(r, in)
			m.mu.Unlock()
		}
		if message, refused := reply.(string); refused {
			w.Header().Set("X-Amzn-Errortype", map[int]string{400: "ValidationException", 403: "AccessDeniedException", 404: "ResourceNotFoundException"}[status])
			reply = map[string]string{"message": message}
		} else if status == http.StatusCreated && m.Created != nil {
			m.Created(r)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func within(text string, most int) bool { return text != "" && utf8.RuneCountInString(text) <= most }

func (m *Memory) create(_ *http.Request, in request) (int, any) {
	valid := actorID.MatchString(in.Actor) && sessionID.MatchString(in.Session) && in.Timestamp > 0 && len(in.Payload) <= 100
	for _, item := range in.Payload {
		said := item.Conversational
		valid = valid && (said == nil) != (item.Blob == nil) &&
			(said == nil || within(said.Content.Text, 100_000) && slices.Contains([]string{"USER", "ASSISTANT", "TOOL", "OTHER"}, said.Role))
	}
	earlier, repeated := m.tokens[in.ClientToken]
	if !valid || repeated && !reflect.DeepEqual(earlier.Payload, in.Payload) {
		return http.StatusBadRequest, "the event is not valid"
	}
	if !repeated {
		in.ID = fmt.Sprintf("%d#%x", int64(in.Timestamp*1000), len(m.tokens))
		m.events, m.tokens[cmp.Or(in.ClientToken, in.ID)] = append(m.events, in.event), in.event
	}
	return http.StatusCreated, map[string]any{"event": m.tokens[cmp.Or(in.ClientToken, in.ID)]}
}

func (e event) in(r *http.Request) bool {
	return e.Actor == r.PathValue("actor") && e.Session == r.PathValue("session")
}

func (m *Memory) list(r *http.Request, in request) (int, any) {
	events := slices.DeleteFunc(slices.Clone(m.events), func(e event) bool { return !e.in(r) })
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(b.Timestamp, a.Timestamp) })
	from, _ := strconv.Atoi(in.NextToken)
	to := min(from+min(*cmp.Or(in.MaxResults, new(20)), pageSize), len(events))
	reply := map[string]any{"events": events[min(from, to):to]}
	for i := range events {
		if !in.IncludePayloads {
			events[i].Payload = nil
		}
	}
	if to < len(events) {
		reply["nextToken"] = strconv.Itoa(to)
	}
	return http.StatusOK, reply
}

func (m *Memory) delete(r *http.Request, _ request) (int, any) {
	i := slices.IndexFunc(m.events, func(e event) bool { return e.in(r) && e.ID == r.PathValue("event") })
	if i < 0 {
		return http.StatusNotFound, "Event not found"
	}
	m.events = slices.Delete(m.events, i, i+1)
	return http.StatusOK, map[string]any{"eventId": r.PathValue("event")}
}

func (m *Memory) retrieve(_ *http.Request, in request) (int, any) {
	search := in.SearchCriteria
	if !within(search.SearchQuery, 10_000) || search.TopK < 1 || search.TopK > 100 || in.Namespace == "" || strings.ContainsAny(in.Namespace, "*{}") {
		return http.StatusBadRequest, "the search is not valid"
	}
	var records []any
	for _, e := range m.events {
		found := search.MemoryStrategyID == StrategyID && strings.HasPrefix("/strategies/"+StrategyID+"/actors/"+e.Actor+"/", in.Namespace)
		for _, item := range e.Payload {
			if said := item.Conversational; found && said != nil && said.Role == "USER" && len(records) < search.TopK {
				records = append(records, map[string]any{"content": said.Content, "score": 0.5})
			}
		}
	}
	return http.StatusOK, map[string]any{"memoryRecordSummaries": records}
}
