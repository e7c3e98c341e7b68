package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func TestABadFlowIsRefusedAndNotStored(t *testing.T) {
	var many []string
	for i := range 2000 {
		many = append(many, fmt.Sprintf("{name: N%d, transform: {}}", i))
	}
	flows := map[string]struct {
		text  string
		words []string
	}{
		"broken YAML":    {"name: bad\nnodes: [{name: Start\n", []string{"flow.yaml:"}},
		"unknown field":  {chain("bad", `{name: A, transform: {templte: x}}`), []string{"flow.yaml:4:", "templte", `"template"`}},
		"unknown node":   {chain("bad", `{name: Search, transform: {}}`, `{name: A, reply: {text: "{Serach.output}"}}`), []string{"flow.yaml:5:", `Search`}},
		"one bad of two": {chain("good") + "---\n" + chain("bad", `{name: A, nonsense: {}}`), []string{"nonsense"}},
		"too many nodes": {chain("bad", many...), []string{"--max-nodes"}},
		"too large":      {chain("bad") + "#" + strings.Repeat("x", 4<<20), []string{"--max-flow-bytes"}},
	}
	inBoth(t, func(t *testing.T, w *workspace) {
		for name, flow := range flows {
			t.Run(name, func(t *testing.T) {
				_, err := w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(flow.text)})
				refused(t, err, codes.InvalidArgument, flow.words...)
				_, err = w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Source: w.source(flow.text)})
				refused(t, err, codes.InvalidArgument, flow.words...)
				w.shell().headrace("validate", writeFile(t, "flow.yaml", flow.text)).expect(t, 2, flow.words...)
			})
		}
		stored, err := w.Flows.ListFlows(w.ctx, &registryv1.ListFlowsRequest{})
		check(t, err)
		same(t, "flows", len(stored.GetFlows()), 0)
		same(t, "runs", len(w.listRuns()), 0)
	})
}

func TestABadInputIsRefusedAndNotStored(t *testing.T) {
	huge := `"` + strings.Repeat("x", 16<<20) + `"`
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("trip") + "input_schema: {type: object, required: [city], properties: {city: {type: string}}}")
		for _, c := range []struct{ input, word string }{
			{`{"city": `, "JSON"},
			{`{}`, "city"},
			{`{"city": 7}`, "city"},
			{strings.Repeat("[", 65) + strings.Repeat("]", 65), "--max-nesting"},
			{"[" + strings.Repeat("0,", 100_000) + "0]", "--max-list-items"},
		} {
			_, err := w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "trip", InputJson: c.input})
			refused(t, err, codes.InvalidArgument, c.word)
			w.rest(http.MethodPost, "/v1/flows/trip/runs", `{"input": `+c.input+`}`).expect(t, http.StatusBadRequest, c.word)
		}
		refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "trip", InputJson: huge})), codes.InvalidArgument, "--max-request-bytes")
		w.rest(http.MethodPost, "/v1/flows/trip/runs", `{"input": `+huge+`}`).expect(t, http.StatusRequestEntityTooLarge, "--max-request-bytes")
		w.rest(http.MethodPost, "/v1/flows/trip/runs", `{"inptu": {}}`).expect(t, http.StatusBadRequest, "inptu")
		w.rest(http.MethodPost, "/v1/flows/trap/runs", `{}`).expect(t, http.StatusNotFound, "trap")
		w.shell().headrace("run", "trip", "--input-json", "{}").expect(t, 2, "city")
		w.submit(&executorv1.StartRunRequest{Flow: "trip", InputJson: `{"city": "Oslo"}`, ValidateOnly: true})
		same(t, "runs", len(w.listRuns()), 0)
	})
}

func TestAFileFromAnyEditorReadsAsACleanOne(t *testing.T) {
	const name = "挨拶 Zoë"
	clean := "name: " + name + `
nodes:
  - {name: Начало, start: {}}
  - name: Größe 名前
    transform:
      template: |-
        Hej
        {{ Начало_output }}
  - {name: 終, transform: {value: "{Größe 名前.output}!"}}
  - {name: Out, output: {}}
`
	windows := "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")
	inBoth(t, func(t *testing.T, w *workspace) {
		same(t, "output", w.shell().headrace("run", writeFile(t, "挨拶.yaml", windows), "Åse").expect(t, 0), "Hej\nÅse!\n")
		w.publish(windows)
		body := w.rest(http.MethodPost, "/v1/flows/"+url.PathEscape(name)+"/runs", `{"input": "Åse", "wait": true}`).expect(t, http.StatusOK)
		run := fromJSON[restRun](t, body)
		same(t, "output", run.Output, "Hej\nÅse!")
		same(t, "the node of a step", w.steps(run.ID)["Größe 名前"].GetNode(), "Größe 名前")
	})
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	const numbers = `{"id":9007199254740993,"count":3,"price":0.1,"huge":123456789012345678901234567890}`
	inBoth(t, func(t *testing.T, w *workspace) {
		// The wait sends the value through the journal and back.
		w.publish(chain("copy", `{name: Pause, wait: {duration: 1ms}}`, `{name: Copy, transform: {value: "{input}"}}`))
		id := w.submit(&executorv1.StartRunRequest{Flow: "copy", InputJson: numbers}).GetId()
		same(t, "output over gRPC", w.via(1).ended(id).GetOutputJson(), numbers)
		same(t, "output in the trace", w.steps(id)["Copy"].GetOutputJson(), numbers)

		id = fromJSON[restRun](t, w.rest(http.MethodPost, "/v1/flows/copy/runs", `{"input": `+numbers+`}`).expect(t, http.StatusOK)).ID
		w.rest(http.MethodGet, "/v1/runs/"+id+"/events", "").expect(t, http.StatusOK, `"output":`+numbers)
		w.rest(http.MethodGet, "/v1/runs/"+id, "").expect(t, http.StatusOK, `"output":`+numbers)
		sameJSON(t, "output of the CLI", w.shell().headrace("run", "copy", "--input-json", numbers).expect(t, 0), numbers)
	})
}

func TestAnEndlessFlowEndsAtItsLimit(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("spin", `{name: Again, transform: {}}`, `{name: Empty, condition: {operator: is_empty}}`) + `
edges:
  - {from: Start, to: Again}
  - {from: Again, to: Empty}
  - {from: Empty, port: "false", to: Again}
  - {from: Empty, port: "true", to: Out}
`)
		failed(t, w.run("spin", "x"), "PASS_LIMIT", "max_passes", "100")
		w.publish(chain("count", `{name: Count, transform: {template: "{% for i in range(9999) %}{% for j in range(9999) %}{% endfor %}{% endfor %}"}}`))
		failed(t, w.run("count", "x"), "TEMPLATE_LIMIT", "--max-template-steps")
	})
}

func TestABadNameIsRefusedWithTheRule(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		refused(t, errorOf(w.Keys.CreateKey(w.ctx, &registryv1.CreateKeyRequest{Name: "my key", Role: "viewer"})), codes.InvalidArgument, "name: must be 1 to 63", "billing-api")
		refused(t, errorOf(w.platform.defaultWorkspace(t).Workspaces.CreateWorkspace(w.ctx, &registryv1.CreateWorkspaceRequest{})), codes.InvalidArgument, "name: must be 1 to 63", "acme")
		refused(t, errorOf(w.Definitions.SetAlias(w.ctx, &registryv1.SetAliasRequest{Kind: "flow", Name: "a", Alias: "Prod"})), codes.InvalidArgument, "alias: must be 1 to 63", "prod")
	})
}

func TestATimeoutEndsALongIteration(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		failed(t, w.try(strings.Repeat("x\n", 10_000), `{name: Each, timeout: 10ms, iteration: {template: "{% for i in range(100000) %}{% endfor %}"}}`), "TIMEOUT")
	})
}
