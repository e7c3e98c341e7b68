import { expect, test } from "vitest";
import type { Flow } from "../flow/graph";
import { overlaps } from "./geometry";
import { backEdges, boxesOf } from "./layout";

function flowOf(count: number, links: number[][]): Flow {
  const nodes = Array.from({ length: count }, (_, i) => ({
    id: `${i}`,
    name: `${i}`,
    kind: "reply",
    path: ["nodes", i],
    settings: {},
    ports: ["out"],
    subNodes: [],
  }));
  return { nodes, edges: links.map(([from, to], index) => ({ from: `${from}`, port: "out", to: `${to}`, index })), implicit: false };
}

test("only the edges that close a cycle lead back", () => {
  const flow = flowOf(4, [
    [0, 1],
    [0, 2],
    [1, 2],
    [2, 2],
    [2, 3],
    [3, 1],
  ]);
  expect([...backEdges(flow)].map(({ index }) => index)).toEqual([3, 5]);
});

test("a node without a position takes a free place, and the others stay", () => {
  const flow = flowOf(3, [
    [0, 1],
    [0, 2],
  ]);
  flow.nodes[0]!.position = { x: 10, y: 10 };
  flow.nodes[1]!.position = { x: 10, y: 130 };
  const [first, second, third] = boxesOf(flow);
  expect([first, second]).toMatchObject([
    { x: 10, y: 10 },
    { x: 10, y: 130 },
  ]);
  expect([overlaps(third!, first!), overlaps(third!, second!)]).toEqual([false, false]);
});

test("a very deep flow is still laid out", () => {
  const boxes = boxesOf(
    flowOf(
      12_000,
      Array.from({ length: 11_999 }, (_, i) => [i, i + 1]),
    ),
  );
  expect(boxes.every((box, i) => i === 0 || box.y > boxes[i - 1]!.y + box.height)).toBe(true);
}, 60_000);
