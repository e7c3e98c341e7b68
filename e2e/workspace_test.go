package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// workspace is one key's view of a workspace, through one replica. Its methods fail the test on any error.
type workspace struct {
	deploy.Client
	t        *testing.T
	ctx      context.Context
	platform *platform
	replica  *deploy.Replica
	key      string
	// server is the model behind the connection "openai". BASE in a flow stands for its address.
	server *scripted.Server
}

// workspace makes a workspace, and returns its admin's view through the first replica.
func (p *platform) workspace(t *testing.T, script ...scripted.Entry) *workspace {
	t.Helper()
	w := p.defaultWorkspace(t, script...)
	admin, err := w.Workspaces.CreateWorkspace(w.ctx, &registryv1.CreateWorkspaceRequest{Name: "w" + strings.ToLower(rand.Text())})
	check(t, err)
	w = w.withKey(admin.GetSecret())
	w.connectModel(w.server.BaseURL)
	return w
}

// defaultWorkspace has no connection.
func (p *platform) defaultWorkspace(t *testing.T, script ...scripted.Entry) *workspace {
	w := &workspace{t: t, ctx: testContext(t), platform: p, key: p.AdminKey, server: scripted.New(t, script...)}
	return w.via(0)
}

func (w *workspace) via(replica int) *workspace {
	view := *w
	view.replica = w.platform.replica(replica)
	return view.withKey(w.key)
}

func (w *workspace) withKey(key string) *workspace {
	view := *w
	view.key, view.Client = key, w.replica.Client(key)
	return &view
}

// as makes a key that is named after its role.
func (w *workspace) as(role string) *workspace {
	w.t.Helper()
	key, err := w.Keys.CreateKey(w.ctx, &registryv1.CreateKeyRequest{Name: role, Role: role})
	check(w.t, err)
	return w.withKey(key.GetSecret())
}

func (w *workspace) connectModel(baseURL string) {
	w.t.Helper()
	w.publishWithSecret(fmt.Sprintf("{kind: connection, name: openai, type: openai, base_url: %q, secret_env: SECRET}", baseURL), scripted.APIKey)
}

func (w *workspace) source(text string) *flowv1.Source {
	return &flowv1.Source{Filename: "flow.yaml", Text: strings.ReplaceAll(text, "BASE", w.server.URL)}
}

func (w *workspace) sources(text string) []*flowv1.Source { return []*flowv1.Source{w.source(text)} }

func (w *workspace) publish(text string) {
	w.t.Helper()
	_, err := w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(text)})
	check(w.t, err)
}

// publishWithSecret publishes connections whose secret_env is SECRET.
func (w *workspace) publishWithSecret(text, secret string) {
	w.t.Helper()
	_, err := w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(text), Secrets: map[string]string{"SECRET": secret}})
	check(w.t, err)
}

func (w *workspace) submit(req *executorv1.StartRunRequest) *executorv1.Run {
	w.t.Helper()
	run, err := w.Runs.StartRun(w.ctx, req)
	check(w.t, err)
	return run
}

// start returns the id of a run of a published flow, as soon as it is accepted.
func (w *workspace) start(flow string, input any) string {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Flow: flow, InputJson: toJSON(w.t, input)}).GetId()
}

// run returns a run of a published flow when it ends or waits.
func (w *workspace) run(flow string, input any) *executorv1.Run {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Flow: flow, InputJson: toJSON(w.t, input), Wait: true})
}

// settled returns a run when it ends or waits.
func (w *workspace) settled(id string) *executorv1.Run {
	w.t.Helper()
	run, err := w.Runs.GetRun(w.ctx, &executorv1.GetRunRequest{Id: id, Wait: true})
	check(w.t, err)
	return run
}

func (w *workspace) listRuns() []*executorv1.Run {
	w.t.Helper()
	page, err := w.Runs.ListRuns(w.ctx, &executorv1.ListRunsRequest{PageSize: 1000})
	check(w.t, err)
	return page.GetRuns()
}

// steps returns a run's trace by step id.
func (w *workspace) steps(id string) map[string]*executorv1.Step {
	w.t.Helper()
	steps := map[string]*executorv1.Step{}
	for req := (&executorv1.ListStepsRequest{Id: id}); ; {
		page, err := w.Runs.ListSteps(w.ctx, req)
		check(w.t, err)
		for _, step := range page.GetSteps() {
			steps[step.GetId()] = step
		}
		if req.PageToken = page.GetNextPageToken(); req.GetPageToken() == "" {
			return steps
		}
	}
}

func (w *workspace) approve(id string) {
	w.t.Helper()
	_, err := w.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: id})
	check(w.t, err)
}

// awaitModel returns the scripted model's request n, once it has arrived.
func (w *workspace) awaitModel(n int) scripted.Request {
	w.t.Helper()
	req, err := w.server.Await(w.ctx, n)
	check(w.t, err)
	return req
}

// awaitHit is awaitModel for the requests of http nodes.
func (w *workspace) awaitHit(n int) scripted.Request {
	w.t.Helper()
	req, err := w.server.AwaitHit(w.ctx, n)
	check(w.t, err)
	return req
}

// prompts returns the last message of each request that the scripted model got.
func (w *workspace) prompts() (prompts []string) {
	for _, req := range w.server.Requests() {
		messages := fromJSON[struct{ Messages []struct{ Content string } }](w.t, string(req.Body)).Messages
		prompts = append(prompts, messages[len(messages)-1].Content)
	}
	return prompts
}

// chain is a flow with these nodes, one after another, between a start and an output.
func chain(name string, nodes ...string) string {
	text := "name: " + name + "\nnodes:\n  - {name: Start, start: {}}\n"
	for _, node := range nodes {
		text += "  - " + node + "\n"
	}
	return text + "  - {name: Out, output: {}}\n"
}

func answers(texts ...string) (script []scripted.Entry) {
	for _, text := range texts {
		script = append(script, scripted.Entry{Text: text})
	}
	return script
}
