package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

type hookReply struct {
	RunID     string `json:"run_id"`
	Duplicate bool
}

func (w *workspace) triggerAPI() executorv1.TriggerServiceClient {
	return executorv1.NewTriggerServiceClient(rpc.WithKey(w.replica.Conn(), w.key))
}

func (w *workspace) trigger(name string) *executorv1.TriggerStatus {
	w.t.Helper()
	page, err := w.triggerAPI().ListTriggers(w.ctx, &executorv1.ListTriggersRequest{})
	check(w.t, err)
	for _, status := range page.GetTriggers() {
		if status.GetName() == name {
			return status
		}
	}
	w.t.Fatalf("no trigger %s", name)
	return nil
}

func (w *workspace) awaitTriggerError(name, reason string) {
	w.t.Helper()
	eventually(w.ctx, w.t, name+" shows "+reason, func() bool { return w.trigger(name).GetLastError().GetReason() == reason })
}

func (w *workspace) deleteTrigger(name string) {
	w.t.Helper()
	check(w.t, errorOf(w.Definitions.DeleteDefinition(w.ctx, &registryv1.DeleteDefinitionRequest{Kind: "trigger", Name: name})))
}

// publishHook publishes a webhook that starts the flow "echo", and returns its path.
func (w *workspace) publishHook(name, scheme, more string) string {
	w.t.Helper()
	w.publishWithSecret("{kind: connection, name: sender, type: webhook, secret_env: SECRET}\n---\n"+chain("echo"), signingSecret)
	w.publish(fmt.Sprintf("{kind: trigger, name: %s, flow: echo, webhook: {connection: sender, scheme: %s}, %s}", name, scheme, more))
	return w.trigger(name).GetUrl()
}

func (w *workspace) post(path, body string, headers ...string) reply {
	w.t.Helper()
	return w.withKey("").rest(http.MethodPost, path, body, headers...)
}

func (w *workspace) deliver(path, body string, headers ...string) hookReply {
	w.t.Helper()
	return fromJSON[hookReply](w.t, w.post(path, body, headers...).expect(w.t, http.StatusOK))
}

// signed returns the headers with which the official library signs a body.
func signed(t *testing.T, id string, age time.Duration, body string) []string {
	official, err := standardwebhooks.NewWebhook(signingSecret)
	check(t, err)
	at := time.Now().Add(-age)
	made, err := official.Sign(id, at, []byte(body))
	check(t, err)
	return []string{"Webhook-Id", id, "Webhook-Timestamp", fmt.Sprint(at.Unix()), "Webhook-Signature", made}
}

func hexMAC(text string) string {
	mac := hmac.New(sha256.New, []byte(signingSecret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func TestWebhookStartsOneRun(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		path := w.publishHook("nye ordrer på", "standard", `input: {n: "{body.n}", note: "see {body.note}", kind: "{headers.X-Kind}"}`)
		const body = `{"n": 12345678901234567890.10, "note": "{headers} {{ 1 }}"}`
		first := w.deliver(path, body, append(signed(t, "a", 0, body), "X-Kind", "new")...)
		run := w.settled(first.RunID)
		same(t, "output", run.GetOutputJson(), `{"n":12345678901234567890.10,"note":"see {headers} {{ 1 }}","kind":"new"}`)
		same(t, "trigger", run.GetTrigger(), "nye ordrer på")
		mentions(t, w.shell().headrace("triggers", "list").expect(t, 0), path, first.RunID+" succeeded")
		mentions(t, w.shell().headrace("runs", "list", "--trigger", "nye ordrer på").expect(t, 0), first.RunID)

		refusal := w.post(path, body).expect(t, http.StatusUnauthorized, "SIGNATURE_INVALID")
		for _, r := range []reply{
			w.post(path, body+" ", signed(t, "b", 0, body)...),
			w.post(path, body, signed(t, "b", 6*time.Minute, body)...),
			w.post(path+"x", body, signed(t, "b", 0, body)...),
			w.post("/hooks/nobody/%ff", body, signed(t, "b", 0, body)...),
		} {
			same(t, "refusal", r.expect(t, http.StatusUnauthorized), refusal)
		}
		w.awaitTriggerError("nye ordrer på", "SIGNATURE_INVALID")
		w.post(path, strings.Repeat("x", 1<<20+1)).expect(t, http.StatusRequestEntityTooLarge, "webhook's body")
		w.post(path, "{", append(signed(t, "c", 0, "{"), "Content-Type", "application/json")...).expect(t, http.StatusBadRequest, "INVALID_BODY")

		check(t, errorOf(w.Runs.DeleteRun(w.ctx, &executorv1.DeleteRunRequest{Id: first.RunID})))
		same(t, "a redelivery", w.via(1).deliver(path, body, signed(t, "a", time.Minute, body)...), hookReply{first.RunID, true})
		same(t, "runs", len(w.listRuns()), 0)

		w.deleteTrigger("nye ordrer på")
		eventually(w.ctx, t, "it is gone", func() bool { return w.post(path, body, signed(t, "a", 0, body)...).status == http.StatusUnauthorized })
	})
}

func TestWebhookSchemesThatSignNoID(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		github, stripe := w.publishHook("github", "github", ""), w.publishHook("stripe", "stripe", "")
		push := func(delivery string) hookReply {
			const body = "payload=%7B%22ref%22%3A%22main%22%7D"
			return w.deliver(github, body, "X-Hub-Signature-256", "sha256="+hexMAC(body), "X-GitHub-Delivery", delivery, "Content-Type", "application/x-www-form-urlencoded")
		}
		first := push("1")
		same(t, "output", w.settled(first.RunID).GetOutputJson(), `{"ref":"main"}`)
		w.deleteTrigger("github")
		w.publishHook("github", "github", "")
		same(t, "a replay under another id", push("2"), hookReply{first.RunID, true})

		pay := func(age int64, body string) hookReply {
			at := fmt.Sprint(time.Now().Unix() - age)
			return w.deliver(stripe, body, "Stripe-Signature", "t="+at+",v1="+hexMAC(at+"."+body))
		}
		first = pay(60, `{"id": "evt_1", "pending_webhooks": 2}`)
		same(t, "a redelivery", pay(0, `{"id": "evt_1", "pending_webhooks": 1}`), hookReply{first.RunID, true})
		pay(0, `{"id": "evt_2", "lines": "`+strings.Repeat("x", 900_000)+`"}`)
		same(t, "runs", len(w.listRuns()), 3)
	})
}

func TestWebhookRespectsItsWorkspace(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		path, operator, sent := w.publishHook("hook", "standard", ""), w.platform.defaultWorkspace(t), 0
		update := func(change string, until int, reason string) {
			operator.rest(http.MethodPatch, "/v1/workspaces/"+strings.Split(path, "/")[2], change).expect(t, http.StatusOK)
			eventually(w.ctx, t, change+" applies", func() bool {
				sent++
				r := w.post(path, "1", signed(t, fmt.Sprint(sent), 0, "1")...)
				return r.status == until && strings.Contains(r.body, reason)
			})
		}
		update(`{"suspended": true}`, http.StatusForbidden, "WORKSPACE_SUSPENDED")
		update(`{"suspended": false}`, http.StatusOK, "run_id")
		update(`{"limits": {"requests_per_second": 1}}`, http.StatusTooManyRequests, "REQUEST_RATE_EXCEEDED")
	})
}
