import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { LosslessNumber } from "lossless-json";
import { parseAllDocuments } from "yaml";
import { Commands } from "../src/canvas/commands";
import { overlaps } from "../src/canvas/geometry";
import { boxesOf } from "../src/canvas/layout";
import { getAt, setAt } from "../src/flow/document";
import { type Catalog, readFlow } from "../src/flow/graph";
import { type Api, expect, test } from "./fixtures";
import { exampleFlows } from "./flows";
import { binary } from "./server";

/** The text after one of the canvas's commands, with these ids picked. */
function after(text: string, catalog: Catalog, picked: string[], command: (commands: Commands) => void): string {
  const flow = readFlow(text, catalog);
  const selection = { targets: [], picked: new Set(picked), pick() {} };
  const scene = { flow, boxes: boxesOf(flow), catalog };
  let edited = text;
  command(new Commands({ text, scene, selection, onChange: (next) => (edited = next), onSelect() {}, tell() {} }));
  return edited;
}

/** Every scalar as it was typed, by a reader that is not the console's, without the nodes' positions. */
function meaning(text: string): unknown {
  const documents = parseAllDocuments(text, { schema: "failsafe", merge: true }).map((document) => document.toJS());
  for (const node of documents.flatMap((document) => document.nodes ?? [])) delete node.position;
  return documents;
}

async function faults(api: Api, text: string): Promise<string[]> {
  const answer = await api.post<{ faults: { message: string }[] }>("/v1/definitions:validate", { sources: [{ filename: "f", text }] });
  return answer.faults.map(({ message }) => message.replace(/line \d+/g, "line")).sort();
}

for (const { name, text } of exampleFlows()) {
  test(`laying out, moving, and adding and removing a node keep the meaning of ${name}`, async ({ api, server }) => {
    const catalog = await api.get<Catalog>("/v1/catalog");
    const flow = readFlow(text, catalog);
    expect(flow.error).toBeUndefined();
    expect(setAt(text, [], structuredCopy(getAt(text, [])))).toBe(text);
    expect(setAt(setAt(text, ["max_passes"], 7), ["max_passes"], getAt(text, ["max_passes"]))).toBe(text);
    const boxes = boxesOf(flow);
    expect(boxes.filter((box, i) => boxes.some((other, j) => i < j && overlaps(box, other)))).toEqual([]);

    const first = flow.nodes[0]!.id;
    const laidOut = after(text, catalog, [], (commands) => commands.layOut());
    const moved = after(laidOut, catalog, [], (commands) => commands.move(new Map([[first, { x: -40, y: -90 }]])));
    expect(readFlow(moved, catalog).nodes[0]!.position).toEqual({ x: -40, y: -90 });
    const grown = after(moved, catalog, [first], (commands) => commands.add("current_time", { x: 0, y: 0 }));
    expect(readFlow(grown, catalog).nodes).toHaveLength(flow.nodes.length + 1);
    const edited = after(
      grown,
      catalog,
      [readFlow(grown, catalog).nodes.find(({ id }) => !flow.nodes.some((node) => node.id === id))!.id],
      (commands) => commands.remove(),
    );
    expect(meaning(edited)).toEqual(meaning(text));
    expect(edited.match(/(^| )# .*/gm)).toEqual(text.match(/(^| )# .*/gm));

    const found = await faults(api, text);
    expect(await faults(api, edited)).toEqual(found);
    if (found.length > 0) return;
    const [before, now] = await Promise.all(
      [text, edited].map(async (source, i) => {
        const file = test.info().outputPath(`${i}.yaml`);
        writeFileSync(file, source);
        return (await promisify(execFile)(binary, ["flows", "graph", file, "--server", server.grpc, "--api-key", api.key])).stdout;
      }),
    );
    expect(now).toBe(before);
    expect(before!.match(/^ *\w+ -[-.].*>/gm)).toHaveLength(flow.edges.length);
  });
}

/** An equal value that shares nothing with the original. */
function structuredCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(structuredCopy);
  if (value instanceof LosslessNumber) return new LosslessNumber(value.value);
  return value && typeof value === "object"
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, structuredCopy(item)]))
    : value;
}

test("the server reads what the console writes as the same values", async ({ api }) => {
  const strings = [
    "true",
    "no",
    "null",
    "~",
    "3.0",
    "007",
    "1e3",
    "",
    " a ",
    "a: b",
    "a #b",
    "a, b",
    "x\n",
    "x\n\n y\n",
    "---\nx",
    "é😀\u2028\x85\t",
    "<<",
    "*a",
  ];
  const value = {
    ...Object.fromEntries(strings.map((text) => [`${text}`, text])),
    list: strings,
    digits: ["3.0", "9007199254740993"].map((digits) => new LosslessNumber(digits)),
  };
  const block = "name: values\nnodes:\n- {name: S, start: {}}\n- name: T\n  transform:\n    value: x\n- {name: O, output: {}}\n";
  const flowStyle = block.replace("\n    value: x", " {value: x}");
  for (const text of [block, block.replaceAll("\n", "\r\n"), flowStyle, JSON.stringify(getAt(block, []), null, 2)]) {
    await api.publish(setAt(text, ["nodes", 1, "transform", "value"], value));
    const answer = await fetch(`${api.url}/v1/flows/values/runs`, {
      method: "POST",
      headers: { Authorization: `Bearer ${api.key}` },
      body: '{"input": "", "wait": true}',
    });
    const run = await answer.text();
    expect(JSON.parse(run).output).toEqual({ ...value, digits: [3, 2 ** 53] });
    expect(run).toMatch(/\[3\.0,\s*9007199254740993\]/);
  }
});
