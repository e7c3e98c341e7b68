package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

// mix is a platform with the flows and mocks of the mixed load.
type mix struct {
	*platform
	chain, calls, agent workload
	stop                func()
}

// mixJob is one kind of use, repeated at a steady pace.
type mixJob struct {
	name  string
	every time.Duration
	do    func(ctx context.Context, turn int) error
}

// newMix sets a short retention, so that runs are deleted all along too.
func (l *lab) newMix(ctx context.Context, as layout) (*mix, error) {
	service, agentModel, chatModel := newMock(), newAgentMock(), newChatMock()
	closeMocks := func() { service.Close(); agentModel.Close(); chatModel.Close() }
	m := &mix{chain: chain10Workload(), agent: agentOf(3, agentModel.URL)}
	m.calls = workload{name: "calls", flow: chainOf("calls", 3, `http: {url: "`+service.URL+`"}`), input: `"x"`, want: mockReply}
	p, err := l.deploy(ctx, as, strings.Join([]string{
		m.chain.flow, m.calls.flow, m.agent.flow,
		fmt.Sprintf("{kind: connection, name: openai, type: openai, base_url: %q}\n", chatModel.URL+"/v1"),
		chainOf("talk", 1, "model: {model: openai/paced}"),
		chainOf("remember", 1, "agent: {model: openai/gpt-4o-mini, memory: {window: 10}}"),
		chainOf("ask", 1, "approval: {expires_after: 1h}"),
		chainOf("guard", 1, "guardrail: {policies: [pii]}"),
		chainOf("code", 1, `code: {source: "def main(): return 7"}`),
		chainOf("read", 1, "load_document: {file: run.files.0}"),
		chainOf("fail", 1, "transform: {template: '{{ 1 // 0 }}'}, max_retries: 1, retry_interval: 10ms"),
	}, "---\n"), "--retention=2m")
	if err != nil {
		closeMocks()
		return nil, err
	}
	m.platform, m.stop = p, func() { p.stop(); closeMocks() }
	return m, nil
}

func (m *mix) jobs() []mixJob {
	const often, sometimes, seldom = 50 * time.Millisecond, 200 * time.Millisecond, time.Second
	byGRPC := func(w workload) func(context.Context, int) error {
		return func(ctx context.Context, _ int) error { return m.run(ctx, w) }
	}
	newConnections := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	through := func(face string) func(context.Context, int) error {
		call, _ := httpCallOf(m.chain, face)
		return func(ctx context.Context, _ int) error { return m.runByHTTP(ctx, newConnections, call) }
	}
	chat := &chatServer{url: "http://" + m.Gateway.HTTPAddr, key: m.key}
	return []mixJob{
		{"pure steps", often, byGRPC(m.chain)},
		{"HTTP calls", often, byGRPC(m.calls)},
		{"an agent", sometimes, byGRPC(m.agent)},
		{"a guardrail", sometimes, byGRPC(workload{name: "guard", input: `"Write to ada@example.org"`, want: `"Write to <EMAIL_ADDRESS>"`})},
		{"code", 5 * seldom, byGRPC(workload{name: "code", input: "null", want: "7"})},
		{"REST", sometimes, through("REST")},
		{"a flow as a model", sometimes, through("flow-model")},
		{"a flow as a tool", sometimes, through("mcp")},
		{"a streamed chat", sometimes, func(ctx context.Context, _ int) error { return chat.streamByHTTP(ctx, "openai/burst") }},
		{"a watched run", 2 * seldom, m.watch},
		{"a run that is left and cancelled", sometimes, m.abandon},
		{"a conversation", sometimes, m.converse},
		{"an approval", sometimes, m.approve},
		{"a failure and a wrong key", sometimes, m.fail},
		{"a file", sometimes, m.readFile},
		{"a knowledge base", sometimes, m.ingestAndSearch},
		{"a new revision", sometimes, m.revise},
	}
}

// reach starts a run, and waits for it to come to a state.
func (m *mix) reach(ctx context.Context, state executorv1.Run_State, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	req.Wait, req.InputJson = true, `"Hello"`
	run, err := m.api.Runs.StartRun(ctx, req)
	return run, inState(state, run, err)
}

func inState(state executorv1.Run_State, run *executorv1.Run, err error) error {
	if err == nil && run.GetState() != state {
		return fmt.Errorf("a run was %v (%v), not %v", run.GetState(), run.GetError(), state)
	}
	return err
}

func (m *mix) watch(ctx context.Context, _ int) error {
	run, err := m.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: "talk", InputJson: `"Hello"`})
	if err != nil {
		return err
	}
	var heard strings.Builder
	err = m.textBySSE(ctx, run.GetId(), func(text string) error { heard.WriteString(text); return nil })
	if err == nil && heard.String() != strings.Repeat(mockToken, mockTokens) {
		return fmt.Errorf("a stream gave %q", &heard)
	}
	return err
}

func (m *mix) abandon(ctx context.Context, _ int) error {
	run, err := m.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: "talk", InputJson: `"Hello"`})
	if err != nil {
		return err
	}
	briefly, hangUp := context.WithTimeout(ctx, 50*time.Millisecond)
	defer hangUp()
	_ = m.textBySSE(briefly, run.GetId(), func(string) error { return nil }) // It is cut off.
	// On a slow machine the run may have ended first.
	if _, err = m.api.Runs.CancelRun(ctx, &executorv1.CancelRunRequest{Id: run.GetId()}); status.Code(err) == codes.FailedPrecondition {
		return nil
	}
	return err
}

func (m *mix) converse(ctx context.Context, turn int) error {
	_, err := m.reach(ctx, executorv1.Run_SUCCEEDED, &executorv1.StartRunRequest{Flow: "remember", SessionId: fmt.Sprint("chat-", turn/8), RequestId: fmt.Sprint("turn-", turn)})
	return err
}

// approve leaves every other run waiting.
func (m *mix) approve(ctx context.Context, turn int) error {
	run, err := m.reach(ctx, executorv1.Run_WAITING, &executorv1.StartRunRequest{Flow: "ask"})
	if err != nil || turn%2 == 0 {
		return err
	}
	if _, err := m.api.Approvals.Approve(ctx, &executorv1.DecideRequest{Id: run.GetApprovals()[0].GetId()}); err != nil {
		return err
	}
	run, err = m.api.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: run.GetId(), Wait: true})
	return inState(executorv1.Run_SUCCEEDED, run, err)
}

func (m *mix) fail(ctx context.Context, turn int) error {
	if _, err := m.Client(fmt.Sprint("wrong-", turn)).Runs.ListRuns(ctx, &executorv1.ListRunsRequest{}); status.Code(err) != codes.Unauthenticated {
		return fmt.Errorf("a wrong key got %v", status.Code(err))
	}
	_, err := m.reach(ctx, executorv1.Run_FAILED, &executorv1.StartRunRequest{Flow: "fail"})
	return err
}

func (m *mix) readFile(ctx context.Context, turn int) error {
	upload, err := m.api.Files.UploadFile(ctx)
	if err != nil {
		return err
	}
	_ = upload.Send(&executorv1.UploadFileRequest{Name: "note.txt", Data: []byte(strings.Repeat(fmt.Sprintln("Note", turn), 2000))}) // The next call tells.
	file, err := upload.CloseAndRecv()
	if err != nil {
		return err
	}
	_, err = m.reach(ctx, executorv1.Run_SUCCEEDED, &executorv1.StartRunRequest{Flow: "read", Files: []string{file.GetId()}})
	return err
}

// ingestAndSearch replaces one of a hundred documents with words that are new.
func (m *mix) ingestAndSearch(ctx context.Context, turn int) error {
	id, word := strconv.Itoa(turn%100), fmt.Sprint("parcel", turn)
	_, err := m.api.Retrieval.Ingest(ctx, &retrievalv1.IngestRequest{Name: "notes", Documents: []*retrievalv1.Source{{Id: id, Text: "The courier has " + word}}})
	if err != nil {
		return err
	}
	found, err := m.api.Retrieval.Search(ctx, &retrievalv1.SearchRequest{Name: "notes", Query: word})
	if err == nil && (len(found.GetResults()) != 1 || found.GetResults()[0].GetDocumentId() != id) {
		return fmt.Errorf("a search gave %v", found)
	}
	return err
}

func (m *mix) revise(ctx context.Context, turn int) error {
	flow := chainOf("revised", 1, fmt.Sprintf("transform: {value: %d}", turn))
	if _, err := m.api.Definitions.Publish(ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: flow}}}); err != nil {
		return err
	}
	return m.run(ctx, workload{name: fmt.Sprint("revised@", turn+1), input: "null", want: strconv.Itoa(turn)})
}
