import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Catalog } from "./catalog";
import { renameNode } from "./rename";

const file = readFileSync(new URL("../../../../internal/flow/catalog/catalog.json", import.meta.url), "utf8");
// The API writes the names of fields as the protos do.
const catalog = JSON.parse(file.replace(/"[a-z]+[A-Z]\w*":/g, (key) => key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`))) as Catalog;

const flow = (name: string, reader: string): string =>
  `# Draft.output\nname: Draft\nnodes:\n  - name: ${name} # Draft\n    model: {}\n  - {name: Draft reply, model: {}}\n  - name: Reader\n    ${reader}\n`;

describe("rewrites", () => {
  test.each([
    ['model: {prompt: "A {Draft.response} B {Draft reply.response}"}', 'model: {prompt: "A {Été 一.response} B {Draft reply.response}"}'],
    ["model: {prompt: {Draft.response}}", "model: {prompt: {Été 一.response}}"],
    [
      "model:\n      prompt: |\n        {Draft.output}\n        \\{Draft.output}",
      "model:\n      prompt: |\n        {Été 一.output}\n        \\{Draft.output}",
    ],
    ["loop: {items: Draft.output.lines}", "loop: {items: Été 一.output.lines}"],
    ["loop: {items: '{ Draft.output }'}", "loop: {items: '{ Été 一.output }'}"],
    [
      'http: {url: "/a/{Draft.output}", headers: {A: "{Draft.error}"}}',
      'http: {url: "/a/{Été 一.output}", headers: {A: "{Été 一.error}"}}',
    ],
    [
      'transform: {value: {"{Draft.output}": [9007199254740993, "{Draft.output}"]}}',
      'transform: {value: {"{Draft.output}": [9007199254740993, "{Été 一.output}"]}}',
    ],
    ["condition: {any: [{all: [{any: [{key: Draft.output}]}]}]}", "condition: {any: [{all: [{any: [{key: Été 一.output}]}]}]}"],
    [
      "agent: {tools: [{agent: {tools: [{sql: {params: [{Draft.output}]}}]}}]}",
      "agent: {tools: [{agent: {tools: [{sql: {params: [{Été 一.output}]}}]}}]}",
    ],
    ["memory: {node: Draft, name: Draft}", "memory: {node: Été 一, name: Draft}"],
    ["code: {source: &s '{Draft.output}', inputs: {a: *s}}", "code: {source: &s '{Draft.output}', inputs: {a: \"{Été 一.output}\"}}"],
    ["model: {prompt: &p '{Draft.output}', system_prompt: *p}", "model: {prompt: &p '{Été 一.output}', system_prompt: *p}"],
    ["model: {<<: {prompt: '{Draft.output}'}}", "model: {<<: {prompt: '{Été 一.output}'}}"],
    [
      `transform: {template: "Draft_output {{ Draft_output ~ '}} Draft_output' ~ Draft_reply_output ~ x.Draft_output ~ {1: {2: 3}} ~ Draft_usage.a }}"}`,
      `transform: {template: "Draft_output {{ Été_一_output ~ '}} Draft_output' ~ Draft_reply_output ~ x.Draft_output ~ {1: {2: 3}} ~ Été_一_usage.a }}"}`,
    ],
    [
      "transform: {template: '{% if Draft_error == f(Draft_error=1) %}{# {{ Draft_error }} #}{% raw %}{{ Draft_error }}{% endraw %}{% endif %}'}",
      "transform: {template: '{% if Été_一_error == f(Draft_error=1) %}{# {{ Draft_error }} #}{% raw %}{{ Draft_error }}{% endraw %}{% endif %}'}",
    ],
  ])("%s", (before, after) => {
    expect(renameNode(flow("Draft", before), "Draft", "Été 一", catalog)).toBe(flow("Été 一", after));
  });
});

test.each([
  "model: {prompt: 'Draft.output \\{Draft.output} \\p{Draft} {Drafts.output}', options: {a: '{Draft.output}'}}",
  "code: {source: 'print(f\"{Draft.output}\")'}",
  "subflow: {flow: Draft, overrides: {Draft~prompt: '{Draft.output}'}}",
])("leaves %s alone", (reader) => {
  expect(renameNode(flow("Draft", reader), "Draft", "New", catalog)).toBe(flow("New", reader));
});

test("rewrites edges, and keeps other documents and line endings", () => {
  const text = (name: string): string =>
    `\uFEFFkind: agent\r\nname: A\r\n---\r\nnodes: [{name: ${name}, start: {}}]\r\nedges:\r\n  - {from: ${name}, port: A, to: ${name}}\r\n---\r\nnodes: [{name: A}]\r\n`;
  expect(renameNode(text("A"), "A", "B", catalog)).toBe(text("B"));
  for (const name of ["a, b", "true", "007", "a: b", "#1"]) expect(renameNode(text("A"), "A", name, catalog)).toBe(text(`"${name}"`));
});

test("follows the name into the object of a merge", () => {
  const text = (name: string, step: string): string =>
    flow(name, `transform: {template: "{{ All_output${step} }}", value: "{All.output.${name}}"}\n  - {name: All, merge: {mode: json}}`);
  expect(renameNode(text("Draft", ".Draft"), "Draft", "A b", catalog)).toBe(text("A b", "['A b']"));
});

test("tells a node from a built-in key of the same name", () => {
  const text = (name: string): string => flow(name, `model: {prompt: "{run.id} {${name}.response}"}`);
  expect(renameNode(text("run"), "run", "Go", catalog)).toBe(text("Go"));
});

test.each([
  ["", /needs a name/],
  ["a.b", /may not hold/],
  ["a~", /may not hold/],
  [" a", /space/],
  ["Reader", /Another node/],
  ["Draft_reply", /could not tell/],
  ["Draft-reply", /two meanings/],
  ["input", /built-in/],
  ["1st", /begin with a letter/],
])("refuses the name %j", (name, why) => {
  expect(() => renameNode(flow("Draft", "transform: {template: '{{ Draft_output }}'}"), "Draft", name, catalog)).toThrow(why);
});
