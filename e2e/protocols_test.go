package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/headrace-dev/headrace/internal/testenv"
)

type serverEvent struct{ id, name, data string }

// serverEvents reads a run's event stream to its end. headers alternates names and values.
func (w *workspace) serverEvents(id string, headers ...string) (events []serverEvent) {
	w.t.Helper()
	stream := w.rest(http.MethodGet, "/v1/runs/"+id+"/events", "", headers...)
	same(w.t, "content type", stream.header.Get("Content-Type"), "text/event-stream")
	for block := range strings.SplitSeq(stream.expect(w.t, http.StatusOK), "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			name, text, _ := strings.Cut(line, ": ")
			fields[name] = text
		}
		if fields["event"] != "" {
			events = append(events, serverEvent{fields["id"], fields["event"], fields["data"]})
		}
	}
	return events
}

func TestServerSentEvents(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("shout", `{name: Shout, model: {}}`))
		started := w.rest(http.MethodPost, "/v1/flows/shout/runs", `{"input": "two\nlines of text"}`).expect(t, http.StatusOK)
		id := fromJSON[restRun](t, started).ID

		var answer string
		live := w.serverEvents(id)
		for _, event := range live {
			if event.name == "text" {
				piece := fromJSON[struct{ Node, Text string }](t, event.data)
				same(t, "node", piece.Node, "Shout")
				answer += piece.Text
			}
		}
		same(t, "answer", answer, "TWO\nLINES OF TEXT")
		last := fromJSON[restRun](t, live[len(live)-1].data)
		same(t, "the last event", []any{last.State, last.Output}, []any{"SUCCEEDED", answer})

		all := w.serverEvents(id)
		for i, event := range all {
			if rest := w.via(i).serverEvents(id, "Last-Event-ID", event.id); !slices.Equal(rest, all[i+1:]) {
				t.Errorf("after %q: got %v, want %v", event.id, rest, all[i+1:])
			}
		}
		w.rest(http.MethodGet, "/v1/runs/"+id+"/events", "", "Last-Event-ID", "nonsense").expect(t, http.StatusBadRequest)
	})
}

func TestGrpcurlNeedsNoProtoFiles(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		grpcurl, addr, sh := testenv.Program(t, "grpcurl"), w.replica.Gateway.GRPCAddr, localShell(t)
		listed := sh.exec(grpcurl, "-plaintext", addr, "list").expect(t, 0, "headrace.executor.v1.RunService", "headrace.registry.v1.FlowService")
		if strings.Contains(listed, "LookupService") {
			t.Errorf("an internal service is on the public listener:\n%s", listed)
		}
		w.publish(chain("greet", `{name: Greet, transform: {value: "Hello, {input.name}"}}`))
		sh.exec(grpcurl, "-plaintext", "-H", "authorization: Bearer "+w.key, "-d", `{"flow": "greet", "input": {"name": "Ada"}, "wait": true}`,
			addr, "headrace.executor.v1.RunService/StartRun").expect(t, 0, "SUCCEEDED", `"output": "Hello, Ada"`)
	})
}

func TestProbesNeedNoKey(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		for _, process := range w.platform.Processes {
			for _, path := range []string{"/healthz", "/readyz"} {
				fetch(w.ctx, t, http.MethodGet, "http://"+process.HTTPAddr+path, "").expect(t, http.StatusOK, "ok")
			}
		}
		for _, service := range []string{"", "headrace.executor.v1.RunService"} {
			health, err := healthv1.NewHealthClient(w.replica.Conn()).Check(w.ctx, &healthv1.HealthCheckRequest{Service: service})
			check(t, err)
			same(t, "health of "+service, health.GetStatus(), healthv1.HealthCheckResponse_SERVING)
		}
		w.withKey("").rest(http.MethodGet, "/openapi.json", "").expect(t, http.StatusOK, "/v1/flows/{flow}/runs")
	})
}
