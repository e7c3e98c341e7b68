import { Graph, layout } from "@dagrejs/dagre";
import type { Flow, FlowEdge, FlowNode, Point } from "../flow/graph";
import { boundsOf, type Box, extentOf, freePlace, sizeOf, spacing } from "./geometry";
import { Rows } from "./rows";

/** The edges that close a cycle, seen from the start. */
export function backEdges({ nodes, edges }: Flow): Set<FlowEdge> {
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const [back, open] = [new Set<FlowEdge>(), new Map<string, boolean>()];
  for (const { id } of [...nodes.filter((node) => node.kind === "start"), ...nodes]) {
    const trail = open.has(id) ? [] : [id];
    for (let here = trail.at(-1); here !== undefined; here = trail.at(-1)) {
      const edge = leaving.get(here)?.shift();
      open.set(here, edge !== undefined);
      if (!edge) trail.pop();
      else if (open.get(edge.to)) back.add(edge);
      else if (!open.has(edge.to)) trail.push(edge.to);
    }
  }
  return back;
}

type Shape = { sizes: [width: number, height: number, card: number][]; links: [from: number, to: number][] };

function arrange({ sizes, links }: Shape): Point[] {
  // The better ranking is too slow for a large flow.
  const ranker = sizes.length > 80 ? "tight-tree" : "network-simplex";
  const graph = new Graph().setGraph({ nodesep: spacing.x, edgesep: 24, ranksep: spacing.y, ranker });
  sizes.forEach(([width, height], i) => graph.setNode(`n${i}`, { width, height }));
  for (const [from, to] of links) graph.setEdge(`n${from}`, `n${to}`, {});
  // The first order, depth first, keeps branches in the order of their ports.
  layout(graph, { disableOptimalOrderHeuristic: true });
  const centres = sizes.map((_, i) => graph.node(`n${i}`) as Box);
  const tops = new Map<number, number>();
  for (const { y, height } of centres) tops.set(y, Math.min(tops.get(y) ?? y, y - height / 2));
  return centres.map(({ x, y }, i) => ({ x: Math.round(x - (sizes[i]?.[2] ?? 0) / 2), y: Math.round(tops.get(y) ?? y) }));
}

/** In file order, for a flow so deep that dagre, which recurses, runs out of stack. */
function column({ sizes }: Shape): Point[] {
  let y = 0;
  return sizes.map(([, height]) => ({ x: 0, y: (y += height + spacing.y) - height }));
}

let last = { key: "", points: [] as Point[] };

/** A place for every node, from top to bottom. Only a change of shape is laid out again. */
export function autoLayout(flow: Flow): Point[] {
  const back = backEdges(flow);
  const index = new Map(flow.nodes.map((node, i) => [node.id, i]));
  const at = (id: string): number => index.get(id) as number;
  const port = (edge: FlowEdge): number => (flow.nodes[at(edge.from)] as FlowNode).ports.indexOf(edge.port);
  const shape: Shape = {
    // Sub-nodes get their room on both sides, which keeps the agent in line with its neighbours.
    sizes: flow.nodes.map((node) => [2 * extentOf(node).width - sizeOf(node).width, extentOf(node).height, sizeOf(node).width]),
    links: flow.edges
      .filter((edge) => !back.has(edge))
      .sort((a, b) => port(a) - port(b))
      .map((edge) => [at(edge.from), at(edge.to)]),
  };
  const key = JSON.stringify(shape);
  try {
    if (key !== last.key) last = { key, points: flow.nodes.length > 0 ? arrange(shape) : [] };
  } catch {
    last = { key, points: column(shape) };
  }
  return last.points;
}

/** Each node's room: where the file puts it, or else below a node that leads to it. With no position at all, the automatic layout. */
export function boxesOf(flow: Flow): Box[] {
  const points = flow.nodes.some((node) => node.position) ? flow.nodes.map((node) => node.position) : autoLayout(flow);
  const [boxes, rows] = [new Map<string, Box>(), new Rows<Box>()];
  let bounds: Box | undefined;
  function place(id: string, box: Box): void {
    boxes.set(id, box);
    rows.add(box, box.y, box.y + box.height);
    bounds = boundsOf([bounds ?? box, box]);
  }
  for (const [i, node] of flow.nodes.entries()) if (points[i]) place(node.id, { ...points[i], ...extentOf(node) });
  const arriving = Map.groupBy(flow.edges, (edge) => edge.to);
  for (const node of flow.nodes.filter(({ id }) => !boxes.has(id))) {
    const above = boxes.get(arriving.get(node.id)?.find((edge) => boxes.has(edge.from))?.from ?? "") ?? bounds!;
    const wanted = { x: above.x, y: above.y + above.height + spacing.y, ...extentOf(node) };
    place(node.id, { ...wanted, ...freePlace(wanted, rows.near(wanted.y - spacing.y, wanted.y + wanted.height + spacing.y)) });
  }
  return flow.nodes.map(({ id }) => boxes.get(id) as Box);
}
