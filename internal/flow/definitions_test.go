package flow_test

import (
	"fmt"
	"slices"
	"testing"
)

const everyKind = `kind: agent
name: helper
model: openai/gpt-4o-mini
system_prompt: "Help with {input}. You have {tools}."
tools:
  - calculator: {}
  - name: get_order
    parameters: {type: object, properties: {id: {type: string}}}
    http: {url: "/orders/{args.id}", connection: shop}
    max_retries: 2
  - use: refund
retrievers: [{knowledge_base: handbook, filter: {team: "{input.team}"}}, {knowledge_base: unlisted, mode: tool}]
skills: [{name: billing, description: Refunds, keywords: [invoice], enables_tools: [refund, calculator]}]
memory: {window: 20, actor_id: "{input.user}"}
guardrails: [pii, "house#INHOUSE"]
---
{kind: tool, name: refund, requires_approval: true, expires_after: 1d, subflow: {flow: pay, overrides: {Done~timeout: 5s}}}
---
{name: pay, nodes: [{name: Start, start: {}}, {name: Done, output: {}}]}
---
{kind: connection, name: shop, type: http, base_url: "https://shop.example"}
---
{kind: guardrail, name: house, rules: [{pii: {entities: [email address]}, action: mask}, {secrets: {}}, {judge: {criteria: Polite}}]}
---
{kind: knowledge_base, name: handbook, embedding_model: openai/small}
---
{kind: glossary, name: words, terms: [{term: SKU, definition: A product's code.}]}
---
{kind: trigger, name: nightly, flow: pay, cron: 30 2 * * MON-FRI, time_zone: Europe/Oslo}
`

func TestEveryKindNamesWhatItUses(t *testing.T) {
	var got []string
	for _, d := range parse(t, everyKind) {
		for _, use := range d.Uses() {
			got = append(got, fmt.Sprint(d.Name, ": ", use.Kind, " ", use.Ref, " ", use.Optional))
		}
	}
	want := []string{
		"helper: connection openai true", "helper: connection shop false", "helper: tool refund false",
		"helper: knowledge_base handbook true", "helper: knowledge_base unlisted true", "helper: guardrail pii true", "helper: guardrail house false",
		"refund: flow pay false", "handbook: connection openai true", "nightly: flow pay false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestInlineFieldsStandBesideTheirHolders(t *testing.T) {
	agent := compileUnit(t, everyKind).Document.GetAgent()
	if agent.GetChat().GetModel() != "openai/gpt-4o-mini" || agent.GetChat().GetPrompt() != "{current_output}" || agent.GetMaxIterations() != 5 {
		t.Errorf("the agent is %v", agent)
	}
	if tool := agent.GetTools()[1]; tool.GetName() != "get_order" || tool.GetNode().GetName() != "" || tool.GetNode().GetMaxRetries() != 2 || tool.GetNode().GetHttp() == nil {
		t.Errorf("the tool is %v", tool)
	}
	if d := parse(t, everyKind)[1].Proto; d.GetName() != "refund" || d.GetTool().GetName() != "" {
		t.Errorf("the tool document is %v", d)
	}
}

func TestToolFaults(t *testing.T) {
	tool := func(fields string) string { return "{kind: tool, name: t, " + fields + "}\n" }
	const id = "parameters: {properties: {id: {type: string}}}, "
	verdicts{
		"no kind":          {"‸" + tool(""), "a tool needs a node kind, such as http: or calculator: {}, or use: with the name of a tool"},
		"misspelt kind":    {tool("‸htp: {}"), `unknown field "htp"; did you mean "http"?`},
		"no name":          {"‸{kind: tool, calculator: {}}", "name is missing or empty"},
		"spaced name":      {"{kind: tool, name: ‸a b, calculator: {}}", `models cannot call a tool named "a b"; use up to 64 of A-Z, a-z, 0-9, _ and -`},
		"graph kind":       {tool("loop: ‸{}"), "loop has a meaning only in a flow's graph; put it in a flow, and make that a tool with subflow"},
		"use and kind":     {tool("use: ‸u, calculator: {}") + "---\n{kind: tool, name: u, calculator: {}}", "use and calculator cannot stand together; keep one"},
		"uses itself":      {tool("use: ‸t"), `tools may not call each other in a circle: "t" -> "t"`},
		"kind's rule":      {tool("http: ‸{}"), "url is missing or empty"},
		"kind's hook":      {tool("current_time: {time_zone: ‸Mars}"), `no time zone "Mars"; use an IANA name such as Europe/Oslo`},
		"branch":           {tool("calculator: {}, on_error: ‸branch"), "a tool has no edges, so it takes no on_error: branch"},
		"expiry":           {tool("calculator: {}, expires_after: ‸1d"), "expires_after counts only with requires_approval: true"},
		"not an object":    {tool("calculator: {}, parameters: ‸{type: string}"), "parameters must describe an object, not the type string"},
		"argument":         {tool(id + "reply: {text: '{args} {args.id} ‸{args.di}'}"), `the tool has no argument "di"; did you mean "id"?`},
		"in a template":    {tool(id + "transform: {template: '{{ ‸args.id.x }}'}"), `args.id has the type string in its schema, so it has no field "x"`},
		"no parameters":    {tool("reply: {text: '‸{args.id}'}"), `the tool takes no arguments; declare "id" under the properties of parameters`},
		"implied argument": {tool("model: {system_prompt: '{args.prompt}'}")},
		"child's input":    {tool("subflow: {flow: c, session_id: '{args.id}'}") + named("c") + "input_schema: {properties: {id: {}}}"},
		"a flow's node":    {tool("reply: {text: '‸{Draft.response}'}"), `no key "Draft"`},
		"args in a flow":   {chain(reads("N", "‸{args.id}")), `node "N": no node "args"`},
		"override":         {tool("subflow: {flow: c, overrides: {‸X: 1}}") + named("c"), `the override "X": write it as "Node~field"`},
	}.run(t)
}

func TestAgentFaults(t *testing.T) {
	agent := func(fields string) string { return "{kind: agent, name: a, " + fields + "}" }
	verdicts{
		"bare":           {agent("")},
		"model's rule":   {agent("max_tokens: ‸0"), `max_tokens is "0", but must be greater than or equal to 1`},
		"model's hook":   {agent("output_fields: [{name: x}, ‸{name: x}]"), `output_field "x": two output fields are called "x"`},
		"prompt":         {agent("prompt: '‸{inptu}'"), `no key "inptu"; did you mean "input"?`},
		"tool's field":   {agent("tools: [{name: x, http: {url: '‸{inptu}'}}]"), `tool "x": no key "inptu"; did you mean "input"?`},
		"tool twice":     {agent("tools: [{calculator: {}}, ‸{calculator: {}}]"), `the tool on line 1 is called "calculator" too; give one another name`},
		"unknown tool":   {agent("tools: [{use: ‸x}]"), `no tool "x" in this file or in the registry`},
		"skill's tool":   {agent("tools: [{calculator: {}}], skills: [{name: s, description: d, enables_tools: [‸calcultor]}]"), `skill "s": the agent has no tool "calcultor"; did you mean "calculator"?`},
		"skill twice":    {agent("skills: [{name: s, description: d}, {name: ‸s, description: d}]"), `skill "s": another skill has this name`},
		"filter":         {agent("retrievers: [{knowledge_base: k, filter: {a: '‸{inptu}'}}]"), `no key "inptu"; did you mean "input"?`},
		"pinned base":    {agent("retrievers: [{knowledge_base: ‸k@2}]"), `no knowledge_base "k@2" in this file or in the registry`},
		"guardrail":      {agent("guardrails: [secrets, ‸house]"), `no guardrail "house" in this file or in the registry`},
		"memory's store": {agent("memory: ‸{store: redis}"), "the store redis needs a connection"},
	}.run(t)
}

func TestGuardrailAndKnowledgeFaults(t *testing.T) {
	rule := func(text string) string { return "{kind: guardrail, name: g, rules: [" + text + "]}" }
	verdicts{
		"no rules":       {"‸{kind: guardrail, name: g}", "rules is missing or empty"},
		"no check":       {rule("‸{action: flag}"), "one of these is needed: pii, secrets, words, regex, prompt_injection, judge, grounding, bedrock"},
		"misspelt check": {rule("{‸secret: {}}"), `unknown field "secret"; did you mean "secrets"?`},
		"two checks":     {rule("{pii: {}, ‸secrets: {}}"), "pii and secrets cannot stand together; keep one"},
		"entity":         {rule("{pii: {entities: [‸EMAILADDRESS]}}"), `entities cannot be "EMAILADDRESS"; did you mean "EMAIL_ADDRESS"?`},
		"empty word":     {rule("{words: {list: [a, ‸'']}}"), "list is missing or empty"},
		"regex count":    {rule(`{regex: {pattern: '\d{5}'}}`)},
		"pattern":        {rule("{regex: {pattern: ‸'['}}"), "the pattern \"[\" does not compile: missing closing ]: `[`"},
		"mask":           {rule("{prompt_injection: {}, action: ‸mask}"), "this check judges the whole text, so it has nothing to mask; use block or flag"},
		"embedding":      {"{kind: knowledge base, name: k, embedding_model: ‸small}", `the model "small" is not CONNECTION/MODEL_ID, as in openai/gpt-4o-mini, and no model in this file or in the registry has that name`},
		"nested model":   {"{kind: model, name: m, models: [a/b, ‸m]}", `the model "m" is not CONNECTION/MODEL_ID, as in openai/gpt-4o-mini`},
		"store":          {"{kind: knowledge_base, name: k, store: {connection: ‸q}}", `no connection "q" in this file or in the registry`},
		"term twice":     {"{kind: glossary, name: g, terms: [{term: SKU, definition: a}, {term: ‸sku, definition: b}]}", `the term "sku" is already defined on line 1`},
	}.run(t)
}

func TestTriggerFaults(t *testing.T) {
	trigger := func(fields string) string { return "{kind: trigger, name: g, flow: f, " + fields + "}\n" + named("f") }
	verdicts{
		"no source":  {"‸" + trigger(""), "one of these is needed: cron, webhook, nats"},
		"two":        {trigger("nats: {subject: a}, ‸cron: '@daily'"), "nats and cron cannot stand together; keep one"},
		"descriptor": {trigger("cron: '@Daily'")},
		"leap day":   {trigger("cron: 0 0 29 FEB *")},
		"Sunday":     {trigger("cron: 0 0 * * 7")},
		"no date":    {trigger("cron: ‸0 0 30 2 *"), `the cron expression "0 0 30 2 *" matches no date`},
		"interval":   {trigger("cron: ‸'@every 5m'"), `"@every 5m" names no times of day; write five fields, as in "*/15 * * * *"`},
		"zone":       {trigger("cron: '@daily', time_zone: ‸Oslo"), `no time zone "Oslo"; use an IANA name such as Europe/Oslo`},
		"inner zone": {trigger("cron: ‸TZ=UTC 0 0 * * *"), "write the zone as time_zone, not inside cron"},
		"idle zone":  {trigger("nats: {subject: a}, time_zone: ‸UTC"), "time_zone counts only with cron"},
		"no body":    {trigger("cron: '@daily', input: '‸{body}'"), `no key "body"; this trigger's input can read time`},
		"wrong type": {trigger("webhook: {connection: ‸c}") + "\n---\n{kind: connection, name: c, type: openai}", `the connection "c" has the type openai, and this needs one of type webhook`},
		"wildcards":  {trigger("nats: {subject: 'orders.*.>'}")},
		"subject":    {trigger("nats: {subject: ‸'a.>.b'}"), `"a.>.b" is not a NATS subject, such as orders.created or orders.*`},
		"input":      {trigger("cron: '@daily', input: ‸{a: 1}") + "input_schema: {required: [b]}", `input does not fit the input_schema of "f": missing property 'b'`},
	}.run(t)
	for _, text := range []string{"61 * * * *", "* * * *", "0 0 0 * * *", ""} {
		wantFaults(t, trigger("cron: '"+text+"'"), "is not a cron expression")
	}
}
