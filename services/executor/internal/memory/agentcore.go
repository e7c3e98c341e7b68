package memory

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
)

// AgentCore's limits, and how many pages of one session are read.
const (
	mostEvents   = 100
	longestQuery = 10_000
	mostPages    = 200
)

var agentCoreService = awsconn.Service{Host: "bedrock-agentcore", SigningName: "bedrock-agentcore", ID: "BEDROCK_AGENTCORE"}

// agentCore keeps a turn as one event of AWS AgentCore Memory.
type agentCore struct {
	stores   *Stores
	settings *flowv1.AgentMemory
	conn     *connection.Connection
	client   *awsconn.Client
}

func (s *Stores) agentCore(settings *flowv1.AgentMemory, conn *connection.Connection) (Store, error) {
	inRegion := *conn
	inRegion.Region = cmp.Or(settings.GetRegion(), conn.Region)
	client, err := awsconn.New(&inRegion)
	if err != nil {
		return nil, fault.Refused(awsconn.ReasonCredentials, "connection %s: %v", fault.Quote(conn.Name), err)
	}
	return agentCore{s, settings, conn, client}, nil
}

// actorID is the same in all of an actor's sessions. AgentCore refuses most names as they are, such as e-mail addresses.
func actorID(key Key) string {
	key.Session = ""
	return key.digest()
}

func sessionPath(key Key) string { return "/actor/" + actorID(key) + "/sessions/" + key.digest() }

func (a agentCore) call(ctx context.Context, method, path string, body, reply any) error {
	return exchange(ctx, a.conn, func(ctx context.Context) error {
		request := awsconn.Request{Service: agentCoreService, Method: method, Path: "/memories/" + awsconn.Segment(a.settings.GetMemoryId()) + path, Body: body}
		err := a.client.Do(ctx, a.stores.Transport, request, a.stores.ReplyBytes, reply)
		if refusal, ok := errors.AsType[*awsconn.Error](err); ok && method == http.MethodDelete && refusal.Status == http.StatusNotFound {
			return nil // Another run has deleted it.
		}
		return err
	})
}

// events returns a session's latest events, newest first. AgentCore promises no order, so
// the pages after those that hold enough are left unread only if they have come newest first.
func (a agentCore) events(ctx context.Context, key Key, enough int) ([]event, error) {
	var events []event
	request := map[string]any{"includePayloads": true, "maxResults": min(enough+1, mostEvents)}
	newestFirst := func(a, b event) int { return cmp.Or(cmp.Compare(b.Timestamp, a.Timestamp), cmp.Compare(b.ID, a.ID)) }
	for range mostPages {
		var page struct {
			Events    []event `json:"events"`
			NextToken string  `json:"nextToken"`
		}
		if err := a.call(ctx, http.MethodPost, sessionPath(key), request, &page); err != nil {
			return nil, err
		}
		events = append(events, page.Events...)
		if page.NextToken == "" || len(events) > enough && slices.IsSortedFunc(events, func(a, b event) int { return cmp.Compare(b.Timestamp, a.Timestamp) }) {
			slices.SortFunc(events, newestFirst)
			return events[:min(len(events), enough)], nil
		}
		request["nextToken"], request["maxResults"] = page.NextToken, mostEvents
	}
	return nil, fault.Refused(ReasonFailed, "AgentCore's events of this session do not end within %d pages", mostPages)
}

// Append looks for the turn among the latest events, since a client token is not honoured for ever.
func (a agentCore) Append(ctx context.Context, key Key, id string, turn []Message) error {
	const recent = 10
	latest, err := a.events(ctx, key, recent)
	if err != nil || slices.ContainsFunc(latest, func(e event) bool { return e.turn().ID == id }) {
		return err
	}
	milliseconds := time.Now().UnixMilli()
	if len(latest) > 0 {
		milliseconds = max(milliseconds, int64(latest[0].Timestamp*1000)+2)
	}
	return a.call(ctx, http.MethodPost, "/events", map[string]any{
		"actorId": actorID(key), "sessionId": key.digest(), "clientToken": Key{Name: id, Session: key.digest()}.digest(),
		"eventTimestamp": float64(milliseconds) / 1000, "payload": payloadOf(id, turn),
	}, nil)
}

func (a agentCore) Latest(ctx context.Context, key Key, limit int, visit func([]Message) bool) error {
	if a.settings.GetMemoryType() == "long_term" {
		return nil
	}
	events, err := a.events(ctx, key, min(limit, int(a.settings.GetMaxResults())))
	seen := map[string]bool{}
	for _, e := range events {
		turn := e.turn()
		if !seen[turn.ID] && !visit(turn.Messages) {
			break
		}
		seen[turn.ID] = true
	}
	return err
}

// Clear leaves the long-term records, which are the actor's and not the session's.
func (a agentCore) Clear(ctx context.Context, key Key) error {
	events, err := a.events(ctx, key, mostEvents*mostPages)
	for _, e := range events {
		if err := a.call(ctx, http.MethodDelete, sessionPath(key)+"/events/"+awsconn.Segment(e.ID), nil, nil); err != nil {
			return err
		}
	}
	return err
}

// Recall implements Recaller.
func (a agentCore) Recall(ctx context.Context, key Key, query string) (facts []string, err error) {
	if a.settings.GetMemoryType() == "short_term" || strings.TrimSpace(query) == "" {
		return nil, nil
	}
	strategy, most := a.settings.GetMemoryStrategyId(), a.settings.GetMaxResults()
	namespace := strings.NewReplacer("{memoryStrategyId}", strategy, "{actorId}", actorID(key), "{sessionId}", key.digest()).Replace(a.settings.GetNamespace())
	type record struct {
		Content content `json:"content"`
		Score   float64 `json:"score"`
	}
	var reply struct {
		Records []record `json:"memoryRecordSummaries"`
	}
	err = a.call(ctx, http.MethodPost, "/retrieve", map[string]any{
		"namespace": namespace, "maxResults": most,
		"searchCriteria": map[string]any{"searchQuery": firstCharacters(query, longestQuery), "memoryStrategyId": strategy, "topK": most},
	}, &reply)
	slices.SortStableFunc(reply.Records, func(a, b record) int { return cmp.Compare(b.Score, a.Score) })
	for _, r := range reply.Records {
		facts = append(facts, r.Content.Text)
	}
	return facts, err
}
