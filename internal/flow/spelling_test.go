package flow_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
)

const clean = `name: café
nodes:
  - {name: Start, start: {}}
  - name: Prüfen
    condition: {key: "{input}", operator: not_equals, value: "5", ignore_case: true}
    timeout: 90s
  - name: Say
    reply:
      text: "a\nb\n"
    timeout: 90s
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Prüfen}
  - {from: Prüfen, port: "true", to: Say}
  - {from: Say, to: Done}
`

const cleanJSON = `{
	"name": "caf\u00e9",
	"nodes": [
		{"name": "Start", "start": {}},
		{"name": "Prüfen", "condition": {"key": "{input}", "operator": "not_equals", "value": 5, "ignore_case": true}, "timeout": 90},
		{"name": "Say", "reply": {"text": "a\nb\n"}, "timeout": "90s"},
		{"name": "Done", "output": null}
	],
	"edges": [{"from": "Start", "to": "Prüfen"}, {"from": "Prüfen", "port": true, "to": "Say"}, {"from": "Say", "to": "Done"}]
}`

func TestFilesAsPeopleSaveAndTypeThem(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	block := with(`"a\nb\n"`, "|\n        a\n        b")
	want := parse(t, clean)[0].Proto
	for name, source := range map[string]string{
		"byte-order mark":   "\uFEFF" + clean,
		"CRLF":              strings.ReplaceAll(block, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(block, "\n", "\r"),
		"markers":           "%YAML 1.2\n---\n" + clean + "...\n---\n# nothing\n",
		"no last newline":   strings.TrimSpace(clean),
		"trailing space":    with("\n", "  \n"),
		"NFD document name": with("café", "cafe\u0301"),
		"bare reference":    with(`"{input}"`, "{input}"),
		"spaced reference":  with(`"{input}"`, "{ input }"),
		"bare scalars":      with(`"true"`, "true", `"5"`, "5"),
		"letter case":       "kind: Flow\n" + with("not_equals", "Not Equals", "ignore_case: true", "ignore_case: YES"),
		"empty kinds":       with("start: {}", "start: ", "output: {}", "output: null"),
		"anchors":           with("true}\n    timeout: 90s", "true}\n    timeout: &t 90s", "\"\n    timeout: 90s", "\"\n    timeout: *t"),
		"merge keys":        with("true}\n    timeout: 90s", "true}\n    <<: &c {timeout: 90s, name: X}", "\"\n    timeout: 90s", "\"\n    <<: [*c]"),
		"JSON with tabs":    cleanJSON,
		"JSON from Windows": "\uFEFF" + strings.ReplaceAll(cleanJSON, "\n", "\r\n"),
		"JSON, extra comma": strings.Replace(cleanJSON, "null}", "null},", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, source); len(got) != 1 || !proto.Equal(got[0].Proto, want) {
				t.Errorf("got %v", got[0].Proto)
			}
		})
	}
}

func TestSpellingsOfANameOrPortMeet(t *testing.T) {
	f := compile(t, graph("Start>é e\u0301:TRUE>N N>Done", fork("e\u0301"), reads("N", "{é.output} {e\u0301.output}")))
	if !node(f, "é").Leads("true") {
		t.Error("the port true has no edge")
	}
}

func TestPlacesSurviveHowAFileIsSaved(t *testing.T) {
	faulty := chain(reads("N", "😀 {inptu}"))
	for _, source := range []string{faulty, "\uFEFF" + strings.ReplaceAll(faulty, "\n", "\r\n")} {
		wantFaults(t, source, "f.yaml:4:32: ")
	}
	verdicts{"JSON": {strings.Replace(cleanJSON, `"a\nb\n"`, `"a\n‸{inptu}"`, 1), `node "Say": no key "inptu"; did you mean "input"?`}}.run(t)
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"250ms": 250 * time.Millisecond, "30": 30 * time.Second, "1.5": 1500 * time.Millisecond, "30 S": 30 * time.Second,
		"1h30m": 90 * time.Minute, "2 mins": 2 * time.Minute, "1 Week 2 days": 9 * 24 * time.Hour, ".5h": 30 * time.Minute,
	} {
		if got := node(compile(t, one("wait: {duration: "+text+"}")), "N").Spec.GetWait().GetDuration().AsDuration(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"soon", "1m30", "'1:30'", "'1,5s'", "1 month", "99999999999d", "''"} {
		wantFaults(t, one("wait: {duration: "+text+"}"), "takes a duration such as")
	}
}

func TestValuesKeepTheirDigitsAndOrder(t *testing.T) {
	const want = `{"z":9007199254740993,"a":1.10,"zip":"007","no":"no","half":0.5,"day":"2027-01-31","none":null}`
	f := compile(t, one("transform: {value: {z: 9007199254740993, a: 1.10, zip: 007, no: no, half: .5, day: 2027-01-31, none: ~}}"))
	if got := node(f, "N").Spec.GetTransform().GetValue(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestListsOfNamesMayBeWrittenWithCommas(t *testing.T) {
	agent := func(list string) proto.Message {
		return parse(t, strings.ReplaceAll(one(`agent: {capabilities: LIST, tools: [{mcp: {url: "https://a.example", tools: LIST}}],
      skills: [{name: s, description: d, keywords: LIST, enables_tools: LIST}], stop: "a, b"}`), "LIST", list))[0].Proto
	}
	got := agent(`"a,  b c ,"`)
	if want := agent("[a, b c]"); !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if stop := node(compile(t, one(`model: {stop: "a, b"}`)), "N").Spec.GetModel().GetStop(); len(stop) != 1 {
		t.Errorf("a stop text was split into %q", stop)
	}
	wantFaults(t, one(`mcp: {url: "https://a.example", tools: ","}`), "tools")
}
