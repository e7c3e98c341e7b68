package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestTheOfficialMCPClientCallsFlows(t *testing.T) {
	python := testenv.Python(t, "mcp.client.client")
	inBoth(t, func(_ *testing.T, w *workspace) {
		w.publishCallable()
		w.runScript(python, "testdata/mcp_flows.py", "/mcp")
	})
}

var mcpHeaders = []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}

func TestMCPNeedsAKeyAndItsOwnOrigin(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		ping := func(w *workspace, headers ...string) reply {
			return w.rest(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`, append(headers, mcpHeaders...)...)
		}
		for key, reason := range map[string]string{"": "KEY_MISSING", "made-up": "KEY_INVALID"} {
			got := ping(w.withKey(key))
			got.expect(t, http.StatusUnauthorized, reason)
			mentions(t, got.header.Get("WWW-Authenticate"), "Bearer")
		}
		ping(w, "Origin", "http://"+w.replica.Gateway.HTTPAddr).expect(t, http.StatusOK, `"result"`)
		for _, origin := range []string{"https://elsewhere.example", "null"} {
			ping(w, "Origin", origin).expect(t, http.StatusForbidden, "ORIGIN_DENIED")
		}
		w.rest(http.MethodGet, "/mcp", "").expect(t, http.StatusMethodNotAllowed)
	})
}

func TestClosingAnMCPCallCancelsItsRun(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("shout", asksModel))
		const request = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "shout", "arguments": {"input": "hi"}, "_meta": {%s}}}`
		const meta = `"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
			"io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"}`
		id, release := w.hangUp(0, "/mcp", fmt.Sprintf(request, meta),
			append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "shout"}, mcpHeaders...)...)
		inState(t, w.ended(id), executorv1.Run_CANCELLED)
		release()
		// In earlier revisions, a lost connection is no cancellation.
		id, release = w.hangUp(1, "/mcp", fmt.Sprintf(request, ""), mcpHeaders...)
		release()
		succeeded(t, w.ended(id), "HI")
	})
}

// The suite calls tools by fixed names. Here they are ordinary flows.
func TestMCPServerConformance(t *testing.T) {
	t.Parallel()
	node, suite := testenv.Program(t, "node"), testenv.Program(t, "conformance")
	w := embedded.shared(t).workspace(t)
	flows, err := os.ReadFile("testdata/mcp/conformance_flows.yaml")
	check(t, err)
	w.publish(strings.NewReplacer(
		"IMAGE_ID", w.upload("dot.png", []byte("\x89PNG\r\n\x1a\n")).GetId(),
		"AUDIO_ID", w.uploadAs("beep.wav", "audio/wav", "RIFF\x00\x00\x00\x00WAVE"),
		"TEXT_ID", w.upload("note.txt", []byte("A note.")).GetId(),
	).Replace(string(flows)))

	// The suite cannot send a key, so a proxy adds one and changes nothing else.
	key, proxy := w.as("caller").key, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.replica.Gateway.HTTPAddr})
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+key)
		proxy.ServeHTTP(rw, r)
	}))
	t.Cleanup(front.Close)

	const both = "tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource tools-call-mixed-content " +
		"tools-call-error tools-call-with-progress json-schema-2020-12 dns-rebinding-protection "
	passed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`)
	for revision, scenarios := range map[string]string{
		"2025-11-25": both + "tools-call-with-logging server-initialize ping logging-set-level",
		"2026-07-28": both + "http-header-validation http-custom-header-server-validation server-sse-multiple-streams caching",
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			t.Run(scenario+" "+revision, func(t *testing.T) {
				got := localShell(t).exec(node, suite, "server", "--url", front.URL+"/mcp", "--scenario", scenario, "--spec-version", revision, "--timeout", "90000")
				if report := got.stdout + got.stderr; got.code != 0 || !passed.MatchString(report) {
					t.Errorf("the suite exited with %d:\n%s", got.code, report)
				}
			})
		}
	}
}

func (w *workspace) uploadAs(name, mediaType, content string) string {
	w.t.Helper()
	stream, err := w.Files.UploadFile(w.ctx)
	check(w.t, err)
	check(w.t, stream.Send(&executorv1.UploadFileRequest{Name: name, MediaType: mediaType, Data: []byte(content)}))
	file, err := stream.CloseAndRecv()
	check(w.t, err)
	return file.GetId()
}
