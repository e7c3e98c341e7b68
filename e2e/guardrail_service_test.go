package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv/guardfake"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// guardrailCall posts to /v1/guardrails/METHOD.
func (w *workspace) guardrailCall(method, body string, status int, words ...string) string {
	w.t.Helper()
	return w.rest("POST", "/v1/guardrails/"+method, body).expect(w.t, status, words...)
}

func withAttachment(name, data string) string {
	return fmt.Sprintf(`{"attachments": [{"name": %q, "data": %q}]}`, name, base64.StdEncoding.EncodeToString([]byte(data)))
}

func onePagePDF(text string) string {
	content := "BT /F1 12 Tf 20 700 Td (" + text + ") Tj ET"
	file, table := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range []string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	} {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

const pngSignature = "\x89PNG\r\n\x1a\n"

func TestGuardrailServiceOverREST(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		call := w.as("caller").guardrailCall
		call("pii:check", `{"text": "Ça va? ana@example.org"}`, http.StatusOK,
			`"blocked":false,"text":"Ça va? <EMAIL_ADDRESS>","findings":[{"type":"EMAIL_ADDRESS","start":7,"end":22`)
		call("secrets:check", `{"text": "hello"}`, http.StatusOK, `"blocked":false,"text":"hello","findings":[]`)
		call("pii:check", `{"value": {"to": ["ana@example.org"], "n": 9007199254740993}}`, http.StatusOK,
			`"value":{"to":["<EMAIL_ADDRESS>"],"n":9007199254740993}`, `"start":0`, `"path":"/to/0"`)
		call("pii:check", `{"text": "a", "value": 1}`, http.StatusBadRequest, "not both")
		call("pii:check", `{"text": "a", "apply_to": "both"}`, http.StatusBadRequest, "input or output")
		call("pii:check", `{"text": "a", "pinned": {}}`, http.StatusForbidden)
		call("house:check", `{"text": "a"}`, http.StatusNotFound, "GUARDRAIL_NOT_FOUND")

		w.publish("{kind: guardrail, name: house, rules: [{words: {list: [falcon]}}]}")
		call("house%23INHOUSE:check", `{"text": "FALCON"}`, http.StatusOK, `"blocked":true,"text":""`, `"check":"words"`)
		w.publish("{kind: guardrail, name: house, rules: [{words: {list: [eagle]}}]}")
		call("house:check", `{"text": "FALCON"}`, http.StatusOK, `"blocked":false`)
		call("house@1:check", `{"text": "FALCON"}`, http.StatusOK, `"blocked":true`)
		w.platform.workspace(t).guardrailCall("house:check", `{"text": "a"}`, http.StatusNotFound)

		call("pii:check", withAttachment("a.pdf", onePagePDF("Write to ana@example.org")), http.StatusOK, `"blocked":true`, `"attachment":0`)
		call("pii:check", withAttachment("a.pdf", "%PDF-1.4 broken"), http.StatusBadRequest, "attachments[0] cannot be checked")
		call("pii:check", withAttachment("a.png", pngSignature), http.StatusOK, "UNCHECKED_IMAGE")

		same(t, "masked", w.shell().headrace("guardrails", "check", "pii", "to ana@example.org").expect(t, 0), "to <EMAIL_ADDRESS>\n")
		same(t, "blocked", w.shell().headrace("guardrails", "check", "house", "an eagle").expect(t, 3), "")
	})
}

func TestGuardrailServiceRefusesPoliciesThatCannotWork(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		for rule, cause := range map[string]string{
			"{pii: {entities: [PERSON]}}":                    "no pattern finds PERSON",
			"{pii: {entities: [PASSPORT]}}":                  "PASSPORT",
			"{pii: {entities: [URL], model: openai/m}}":      "neither is listed",
			"{judge: {criteria: Polite.}, action: mask}":     "nothing to mask",
			`{words: {list: [" "]}}`:                         "blank",
			`{bedrock: {id: My Guardrail, version: DRAFT}}`:  "not its name",
			`{bedrock: {id: abc123, version: "the latest"}}`: "or DRAFT",
		} {
			_, err := w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources("{kind: guardrail, name: g, rules: [" + rule + "]}")})
			mentions(t, fmt.Sprint(err), cause)
		}
	})
}

func TestGuardrailServiceAsksAModel(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish("{kind: guardrail, name: g, rules: [{judge: {criteria: Polite.}}, {pii: {}, action: mask}]}")
		w.guardrailCall("g:check", `{"text": "go away, ana@example.org"}`, http.StatusOK, `"blocked":true`, `"check":"judge"`, `"total_tokens":10`)
		same(t, "sent the address", strings.Contains(string(w.awaitModel(0).Body), "ana@"), false)
		w.guardrailCall("g:check", `{"text": "hello"}`, http.StatusServiceUnavailable, "NO_VERDICT")
		w.guardrailCall("g:check", `{"text": "hello"}`, http.StatusBadRequest, "the judge check could not be made")
		w.rest("POST", "/v1/guardrails:score", `{"text": "a", "context": "b", "query": "c"}`).expect(t, http.StatusOK, `"score":0.4`, `"passed":false`)
		w.guardrailCall("g:score", `{"text": "a", "context": "b"}`, http.StatusBadRequest, "NO_SCORING_RULE")
	}, scripted.Entry{Text: `{"verdict": "fail"}`}, scripted.Entry{Text: "Looks fine."}, scripted.Entry{Status: 400}, scripted.Entry{Text: `{"grounding": 0.9, "relevance": 0.4}`})
}

func TestGuardrailServiceAsksBedrockAndPresidio(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publishWithSecret(fmt.Sprintf("{kind: connection, name: bedrock, type: bedrock, base_url: %q, secret_env: SECRET}", guardfake.Bedrock(t)), guardfake.Secret)
		w.publish(fmt.Sprintf("{kind: connection, name: presidio, type: http, base_url: %q}", guardfake.Presidio(t, "Zoë Ruiz")))
		for name, rule := range map[string]string{
			"full":   `bedrock: {id: "arn:aws:bedrock:us-east-1:123456789012:guardrail/full", version: "1"}`,
			"plain":  "bedrock: {id: plain, version: DRAFT}",
			"gone":   "bedrock: {id: gone, version: DRAFT}",
			"names":  "pii: {analyzer: presidio}, action: mask",
			"french": "pii: {analyzer: presidio, language: fr}",
		} {
			w.publish("{kind: guardrail, name: " + name + ", rules: [{" + rule + "}]}")
		}
		call := w.guardrailCall
		call("full:check", `{"text": "hello"}`, http.StatusOK, `"blocked":false,"text":"hello","findings":[]`)
		call("full%23BEDROCK:check", `{"value": {"to": "é ana@example.org"}}`, http.StatusOK, `"value":{"to":"é {EMAIL}"}`, `"start":2,"end":17`)
		call("full:check", `{"text": "a falcon"}`, http.StatusOK, `"blocked":true,"text":""`, `"check":"bedrock"`)
		long := call("full:check", `{"text": "`+strings.Repeat("é", 24986)+` ana@example.org and more"}`, http.StatusOK, `é {EMAIL} and more"`, `"start":24987,"end":25002`)
		same(t, "findings", strings.Count(long, `"type"`), 1)
		call("gone:check", `{"text": "hello"}`, http.StatusBadRequest, "CHECK_FAILED", "does not exist")

		call("full:check", withAttachment("a", pngSignature+"gore"), http.StatusOK, `"blocked":true`, "VIOLENCE")
		call("full:check", withAttachment("a", "\xff\xd8\xff"), http.StatusOK, `"blocked":false`, `"findings":[]`)
		call("full:check", withAttachment("a", "GIF89a"), http.StatusBadRequest, "UNSUPPORTED_IMAGE")
		call("plain:check", withAttachment("a", pngSignature), http.StatusBadRequest, "image filters")

		const about = `"context": "Refunds take ten days.", "query": "How long?"}`
		call("full:check", `{"text": "one day", "apply_to": "OUTPUT", `+about, http.StatusOK, `"blocked":true`, `"score":0.2`)
		call("full:score", `{"text": "ten days", `+about, http.StatusOK, `"score":0.8,"grounding":0.9,"relevance":0.8,"passed":true`)
		call("full:score", `{"text": "one day", "threshold": 0.1, `+about, http.StatusOK, `"score":0.2`, `"passed":true`)
		call("plain:score", `{"text": "ten days", `+about, http.StatusBadRequest, "NO_VERDICT")

		call("names:check", `{"text": "😀 zoe@example.org is Zoë Ruiz"}`, http.StatusOK, `"text":"😀 <EMAIL_ADDRESS> is <PERSON>"`, `"start":21,"end":29`)
		call("french:check", `{"text": "bonjour"}`, http.StatusServiceUnavailable, "status 500")
	})
}
