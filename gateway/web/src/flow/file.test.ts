import { expect, test } from "vitest";
import { partsOf, withSource } from "./file";
import { lineOf, locate } from "./places";

test("a file is cut as the registry cuts it", () => {
  const text = "\uFEFF# only a comment\r\n---\r\nkind: Knowledge Base\r\nname: 007\r\n--- # second\r\nname: a\r\n---\r\nnull\r\n";
  const parts = partsOf(text);
  expect(parts.map(({ id, source }) => [id, source])).toEqual([
    ["knowledge_base/007", "kind: Knowledge Base\nname: 007\n"],
    ["flow/a", "--- # second\nname: a\n"],
  ]);
  expect(partsOf(withSource(text, parts[1]!, "name: b\n")).map(({ id }) => id)).toEqual(["knowledge_base/007", "flow/b"]);
});

test("a document is replaced, and what lies around it stays", () => {
  const text = "name: a\n\n---\nkind: tool\nname: [broken\n---\nname: c";
  const parts = partsOf(text);
  expect(parts.map(({ kind, source }) => [kind, source])).toEqual([
    ["flow", "name: a\n"],
    ["tool", "kind: tool\nname: [broken\n"],
    ["flow", "name: c\n"],
  ]);
  expect(withSource(text, parts[0]!, "name: b\n")).toBe(text.replace("name: a", "name: b"));
  expect(withSource(text, parts[2]!, "name: d\n")).toBe(text.replace("name: c", "name: d\n"));
});

test("only a fault of the main flow has a node and a field", () => {
  const text = "kind: tool\nname: t\n---\nname: a\nnodes:\n  - {name: Get, http: {query: {a.b: x, 7: y}}}\n---\nname: b\n";
  const faults = [
    { line: 6, document: "flow/a", node: "Get", path: "nodes.0.http.query.a.b" },
    { line: 6, document: "flow/a", node: "Get", path: "nodes.0.http.query.7" },
    { line: 4, document: "flow/a", path: "edges.0" },
    { line: 2, document: "tool/t", path: "name" },
    { line: 8, document: "flow/b", path: "nodes" },
    { filename: "other@2", line: 6, document: "flow/other", path: "name" },
  ];
  expect(locate(text, "flow.yaml", faults).map(({ node, path, line }) => [node, path, line])).toEqual([
    ["Get", ["nodes", 0, "http", "query", "a.b"], 6],
    ["Get", ["nodes", 0, "http", "query", "7"], 6],
    [undefined, ["edges", 0], 4],
    [undefined, undefined, 2],
    [undefined, undefined, 8],
    [undefined, undefined, undefined],
  ]);
  expect(lineOf(text, ["nodes", 0])).toBe(6);
});
