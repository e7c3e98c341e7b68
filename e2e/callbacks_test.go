package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// receiver takes callbacks, checks them with the official library, and answers with its status. At 0 it never answers.
type receiver struct {
	status atomic.Int32
	mu     sync.Mutex
	got    []delivery
}

type delivery struct{ id, address, body string }

// newReceiver starts one, and returns the document of a connection to it.
func newReceiver(t *testing.T, name string, status int32) (*receiver, string) {
	official, err := standardwebhooks.NewWebhook(signingSecret)
	check(t, err)
	r := &receiver{}
	r.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return
		}
		if err := official.Verify(body, req.Header); err != nil || req.Header.Get("Authorization") != "" {
			t.Errorf("a callback with the headers %v: %v", req.Header, err)
		}
		status := r.status.Load()
		r.mu.Lock()
		r.got = append(r.got, delivery{req.Header.Get("Webhook-Id"), req.RequestURI, string(body)})
		if r.mu.Unlock(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		select {
		case <-req.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return r, fmt.Sprintf("{kind: connection, name: %s, type: webhook, base_url: %q, secret_env: SECRET}", name, server.URL+"/in")
}

func (w *workspace) receiver(name string, status int32) *receiver {
	r, document := newReceiver(w.t, name, status)
	w.publishWithSecret(document, signingSecret)
	return r
}

func (r *receiver) await(ctx context.Context, t *testing.T, count int) (got []delivery) {
	t.Helper()
	eventually(ctx, t, fmt.Sprint(count, " callbacks have come"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got = slices.Clone(r.got)
		return len(got) >= count
	})
	return got
}

func (w *workspace) startWithCallback(flow, to, path string) string {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Flow: flow, InputJson: "12345678901234567890", Callback: &flowv1.Callback{Connection: to, Path: path}}).GetId()
}

func (w *workspace) awaitCallback(runID string, n int, state executorv1.CallbackDelivery_State) (found *executorv1.CallbackDelivery) {
	w.t.Helper()
	eventually(w.ctx, w.t, "a callback is "+state.String(), func() bool {
		page, err := w.triggerAPI().ListCallbacks(w.ctx, &executorv1.ListCallbacksRequest{Id: runID})
		if check(w.t, err); len(page.GetCallbacks()) > n {
			found = page.GetCallbacks()[n]
		}
		return found.GetState() == state && found.GetAttempts() > 0
	})
	return found
}

func TestCallbacksAreSignedAndRetried(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		r := w.receiver("backend", http.StatusBadGateway)
		w.publish(gatedFlow)
		id := w.as("caller").startWithCallback("gated", "backend", "/orders/17?a=b")
		failed := w.awaitCallback(id, 0, executorv1.CallbackDelivery_PENDING)
		mentions(t, failed.GetLastError(), "502")
		r.status.Store(http.StatusNoContent)
		attempts := int(w.awaitCallback(id, 0, executorv1.CallbackDelivery_DELIVERED).GetAttempts())
		got, approval := r.await(w.ctx, t, attempts), pending(t, w.settled(id), 1)[0].GetId()
		same(t, "the retry", got[1], delivery{failed.GetId(), "/in/orders/17?a=b", got[0].body})
		mentions(t, got[0].body, `"type":"approval.requested"`, approval)

		w.via(1).approve(approval)
		ended := fromJSON[struct {
			Type string
			Data struct{ Run restRun }
		}](t, r.await(w.ctx, t, attempts+1)[attempts].body)
		same(t, "the end", []string{ended.Type, ended.Data.Run.ID, ended.Data.Run.State}, []string{"run.ended", id, "SUCCEEDED"})
		mentions(t, w.shell().headrace("runs", "callbacks", id).expect(t, 0), failed.GetId(), "delivered", "run.ended")

		for _, bad := range []*flowv1.Callback{{Connection: "openai"}, {Connection: "backend", Path: "/%2e%2e/admin"}, {Connection: "backend", Path: "//other.invalid/"}} {
			refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "gated", Callback: bad})), codes.InvalidArgument, "INVALID_CALLBACK")
		}
	})
}

func TestCallbacksOutlastADeadReceiverAndAKill(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.own(t, withShortLease).workspace(t)
		dead, alive := w.receiver("dead", 0), w.receiver("alive", http.StatusOK)
		w.publish(chain("echo"))
		var ids []string
		for i := range 80 {
			ids = append(ids, w.via(i).startWithCallback("echo", "dead", ""))
		}
		path := w.publishHook("hook", "standard", "callback: {connection: alive}")
		w.deliver(path, "12345678901234567890", signed(t, "a", 0, "12345678901234567890")...)
		mentions(t, alive.await(w.ctx, t, 1)[0].body, `"output":12345678901234567890`, `"trigger":"hook"`)
		if tried := len(dead.await(w.ctx, t, 1)); tried >= len(ids) {
			t.Errorf("the dead receiver had %d attempts before the other had one", tried)
		}
		for _, replica := range w.platform.Replicas {
			replica.Executor.Kill()
		}
		dead.status.Store(http.StatusOK)
		w.platform.crash(t)
		for _, id := range ids {
			w.awaitCallback(id, 0, executorv1.CallbackDelivery_DELIVERED)
		}
	})
}

func TestACallbackHoldsNoMoreThanItsStarterMayRead(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		r := w.receiver("backend", http.StatusOK)
		w.publish(chain("echo", `{name: M, model: {prompt: hi}}`, `{name: Ask, approval: {message: "Send {M.response}?"}}`, `{name: G, guardrail: {policies: [pii], apply_to: output}}`))
		w.startWithCallback("echo", "backend", "")
		mentions(t, r.await(w.ctx, t, 1)[0].body, "Send a draft?")
		w.as("caller").startWithCallback("echo", "backend", "")
		lacks(t, "a caller's callback", r.await(w.ctx, t, 2)[1].body, "a draft")
		w.publishWithSecret("{kind: connection, name: sender, type: webhook, secret_env: SECRET}", signingSecret)
		w.publish("{kind: trigger, name: hook, flow: echo, webhook: {connection: sender}, callback: {connection: backend}}")
		w.deliver(w.trigger("hook").GetUrl(), "", signed(t, "a", 0, "")...)
		lacks(t, "a trigger's callback", r.await(w.ctx, t, 3)[2].body, "a draft")
	}, answers("a draft", "a draft", "a draft")...)
}

func TestACommandSendsItsCallbackThroughTheGuard(t *testing.T) {
	t.Parallel()
	r, document := newReceiver(t, "backend", http.StatusOK)
	sh := localShell(t, "SECRET="+signingSecret)
	sh.headrace("apply", writeFile(t, "backend.yaml", document)).expect(t, 0)
	id := fromJSON[restRun](t, sh.headrace("run", "examples/hello.yaml", "Bob", "--callback", "backend", "--json").expect(t, 0)).ID
	mentions(t, sh.headrace("runs", "callbacks", id, "--json").expect(t, 0), "PENDING", "--egress-allow")
	sh.headrace("run", "examples/hello.yaml", "Ada", "--callback", "backend/done", "--egress-allow=127.0.0.1").expect(t, 0)
	got := r.await(testContext(t), t, 1)
	same(t, "callbacks", len(got), 1)
	mentions(t, got[0].address+got[0].body, "/in/done", "Hello, Ada!")
}

func TestARepeatedForkOutlastsItsOrigin(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("echo"))
		req := &executorv1.ForkRunRequest{Id: w.run("echo", 1).GetId(), Step: "Out", RequestId: "once", Wait: true}
		fork, err := w.Runs.ForkRun(w.ctx, req)
		check(t, err)
		check(t, errorOf(w.Runs.DeleteRun(w.ctx, &executorv1.DeleteRunRequest{Id: req.GetId()})))
		again, err := w.Runs.ForkRun(w.ctx, req)
		check(t, err)
		same(t, "the fork", again.GetId(), fork.GetId())
		req.RequestId = "another"
		refused(t, errorOf(w.Runs.ForkRun(w.ctx, req)), codes.NotFound)
	})
}
