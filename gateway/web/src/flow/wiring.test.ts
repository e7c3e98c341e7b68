import { expect, test } from "vitest";
import { seeded } from "../../tests/flows";
import { copyNodes, pasteNodes, readClipboard } from "./clipboard";
import { getAt } from "./document";
import { type Catalog, type FlowNode, readFlow } from "./graph";
import { addNode, jointFor, placeNodes, removeNodes } from "./nodes";
import { connect, disconnect, refusal } from "./wiring";

const catalog = {
  kinds: [
    ...["start", "output", "router"].map((name) => ({ name })),
    { name: "reply", fields: [{ name: "text", type: "text" }] },
    { name: "condition", ports: ["true", "false"] },
    { name: "loop", ports: ["item", "done"] },
  ],
} as Catalog;

const chain = `nodes:
  - {name: S, start: {}}
  - {name: A, condition: {}} # first
  - {name: B, reply: {text: "{A.output} {S.output}"}}
  - {name: O, output: {}}
`;

const links = (text: string): string[] => readFlow(text, catalog).edges.map(({ from, port, to }) => `${from}:${port}>${to}`);
const nodes = (text: string, ...names: string[]): FlowNode[] => readFlow(text, catalog).nodes.filter(({ name }) => names.includes(name));
const add = (text: string, kind: string, name = ""): string =>
  addNode(text, catalog, kind, jointFor(readFlow(text, catalog), kind, nodes(text, name)[0])).text;

test("ports come from the kind, the routes and on_error, and an edge without one takes the first", () => {
  const text = `nodes:
  - {name: R, router: {routes: [{name: a}, {name: 2}], default_route: z}, on_error: Branch}
  - {name: C, condition: {}}
  - {name: C, output: {}}
edges: [{from: C, to: R}, {from: C, port: FALSE, to: R}, {from: R, port: 2, to: C}, {from: R, to: Gone}]`;
  expect(readFlow(text, catalog).nodes.map(({ ports }) => ports)).toEqual([["a", "2", "z", "error"], ["true", "false"], []]);
  expect(links(text)).toEqual(["C:true>R", "C:false>R", "R:2>C"]);
});

test("a chain gets edges only when it stops being one", () => {
  const stays = [add(chain, "reply"), add(chain, "condition", "S"), removeNodes(chain, catalog, nodes(chain, "A"))];
  expect(stays.map((text) => getAt(text, ["edges"]))).toEqual([undefined, undefined, undefined]);
  expect(links(add(chain, "loop", "B"))).toEqual(["S:out>A", "A:true>B", "B:out>Loop", "Loop:done>O"]);
  expect(connect(chain, catalog, { from: "A", port: "false", to: "O" })).toBe(
    `${chain}edges:\n  - {from: S, to: A}\n  - {from: A, to: B}\n  - {from: B, to: O}\n  - {from: A, port: "false", to: O}\n`,
  );
});

test("the last edge stays, as the chain would come back without it", () => {
  const text = `${chain}edges: [{from: S, to: O}]\n`;
  expect(disconnect(text, catalog, [{ from: "S", port: "out", to: "O" }])).toBe(text);
});

test("what is not a node is not overwritten", () => {
  for (const text of ["nodes: {a: 1}\n", "just words\n", "nodes: []\nedges: none\n"]) expect(add(text, "reply")).toBe(text);
  expect(placeNodes(add("nodes:\n  - half typed\n", "reply"), [{ x: 1, y: 1 }])).toContain("  - half typed\n");
});

test("pasted nodes read each other, and still read what was not copied", () => {
  const clip = copyNodes(chain, nodes(chain, "A", "B"), () => undefined);
  const { text, names } = pasteNodes(chain, catalog, readClipboard(clip, catalog), []);
  expect(names).toEqual(["A 2", "B 2"]);
  expect(nodes(text, "B", "B 2").map(({ settings }) => settings.text)).toEqual(["{A.output} {S.output}", "{A 2.output} {S.output}"]);
  expect(links(text)).toEqual([...links(chain), "A 2:true>B 2"]);
  expect(
    readClipboard(
      copyNodes(chain, nodes(chain, "A", "O"), () => undefined),
      catalog,
    ).edges,
  ).toEqual([]);
});

test("in any run of edits, names stay unique, edges lead somewhere, and each edit does only its own part", () => {
  const pick = seeded(2);
  for (let round = 0; round < 40; round++) {
    let text = chain;
    for (let step = 0; step < 12; step++) {
      const flow = readFlow(text, catalog);
      const [node, other, before] = [pick(flow.nodes), pick(flow.nodes), links(text)];
      const link = { from: node.id, port: pick(node.ports) ?? "out", to: other.id };
      const action = pick(["add", "add", "connect", "connect", "disconnect", "remove", "paste"]);
      if (action === "add") text = add(text, pick(["reply", "condition", "loop", "router", "output"]), node.name);
      if (action === "paste")
        text = pasteNodes(
          text,
          catalog,
          readClipboard(
            copyNodes(text, [node], () => undefined),
            catalog,
          ),
          [],
        ).text;
      if (action === "remove" && !["S", "A", "O"].includes(node.name)) text = removeNodes(text, catalog, [node]);
      if (action === "connect" && !refusal(flow.nodes, flow.edges, link)) {
        text = connect(text, catalog, link);
        expect(links(text)).toEqual([...before, `${link.from}:${link.port}>${link.to}`]);
      }
      if (action === "disconnect" && flow.edges.length > 1) {
        const edge = pick(flow.edges);
        text = disconnect(text, catalog, [edge]);
        expect(links(text)).toEqual(before.toSpliced(flow.edges.indexOf(edge), 1));
      }
      const now = readFlow(text, catalog);
      expect(now.nodes.filter(({ id, name }) => id !== name)).toEqual([]);
      if (!now.implicit) expect(now.edges).toHaveLength((getAt(text, ["edges"]) as unknown[]).length);
      if (action === "add") expect(now.nodes).toHaveLength(flow.nodes.length + 1);
      expect(text).toContain("{name: A, condition: {}} # first");
    }
  }
}, 60_000);
