import { type Edge, type Node, type NodeHandle, Position } from "@xyflow/react";
import type { Catalog, Flow, FlowEdge, FlowNode, NodeStates, Problem, Slot, SubNode } from "../flow/graph";
import { type Path, startsWith } from "../flow/values";
import { type Box, card, portX, sizeOf, slotRow, slotsOf, subNode, subNodePoint } from "./geometry";
import { backEdges } from "./layout";
import { categoryOf } from "./look";
import { type Lane, laneFor, laneX, type Stretch, turnFor } from "./routes";
import { Rows } from "./rows";
import { describeSubNode, slotNouns, summaryOf } from "./summary";

type Look = { label: string; kind: string; category: string; problems: string[] };
export type CardNode = Node<Look & { summary: string; ports: string[]; slots: [Slot, number][]; state?: NodeStates[string] }, "card">;
export type ChipNode = Node<Look, "chip">;
export type CanvasNode = CardNode | ChipNode;
export type CanvasEdge = Edge<{ lane: Lane; below: number; above: number; note: string }>;

/** A flow with the room that each node takes. */
export type Scene = { flow: Flow; boxes: Box[]; catalog: Catalog };

// No name holds "~", so these cannot collide with a node's id or each other.
export const subNodeId = (node: FlowNode, sub: SubNode): string => [node.id, ...sub.path.slice(3)].join("~");
export const edgeId = ({ from, port, to }: FlowEdge): string => `~${from}~${port}~${to}`;

/** Whatever can be opened, with its place. */
export function targetsOf({ flow, boxes }: Scene): (Box & { id: string; path: Path })[] {
  return flow.nodes.flatMap((node, i) => {
    const { x, y } = boxes[i] as Box;
    const subs = node.subNodes.map((sub, j) => {
      const offset = subNodePoint(node, j);
      return { id: subNodeId(node, sub), path: sub.path, x: x + offset.x, y: y + offset.y, width: subNode.width, height: subNode.height };
    });
    return [{ id: node.id, path: node.path, x, y, ...sizeOf(node) }, ...subs];
  });
}

function handle(type: NodeHandle["type"], id: string, position: Position, x: number, y: number): NodeHandle {
  return { type, id, position, x: x - 5, y: y - 5, width: 10, height: 10 };
}

function handlesOf(node: FlowNode, strays: string[]): NodeHandle[] {
  const { width, height } = sizeOf(node);
  return [
    handle("target", "in", Position.Top, width / 2, 0),
    ...[...node.ports, ...strays].map((port) => handle("source", port, Position.Bottom, portX(node, port), height)),
    ...slotsOf(node).map((slot, i) => handle("source", `~${slot}`, Position.Right, width, card.height + 4 + (i + 0.5) * slotRow)),
  ];
}

function messages(problems: Problem[], path: Path, name?: string): string[] {
  const own = problems.filter((problem) => (name && problem.node === name) || (problem.path && startsWith(problem.path, path)));
  return own.map(({ message }) => message);
}

export function nodesOf({ flow, boxes, catalog }: Scene, problems: Problem[], states: NodeStates): CanvasNode[] {
  const leaving = Map.groupBy(flow.edges, (edge) => edge.from);
  return flow.nodes.flatMap((node, i) => {
    const { id, name, kind, ports } = node;
    const { x, y } = boxes[i] as Box;
    const size = sizeOf(node);
    // An edge from a port that is gone is still drawn, so that it can be mended.
    const strays = (leaving.get(id) ?? []).map((edge) => edge.port).filter((port) => !ports.includes(port));
    const label = name || "Unnamed";
    const data: CardNode["data"] = {
      label,
      kind,
      ports,
      category: categoryOf(kind, catalog),
      summary: summaryOf(node, catalog),
      slots: slotsOf(node).map((slot) => [slot, node.subNodes.filter((sub) => sub.slot === slot).length]),
      problems: messages(problems, node.path, name),
      state: Object.hasOwn(states, name) ? states[name] : undefined,
    };
    const chips = node.subNodes.map((sub, j): ChipNode => {
      const [look, size] = [describeSubNode(sub, catalog), { width: subNode.width, height: subNode.height }];
      return {
        id: subNodeId(node, sub),
        type: "chip",
        parentId: id,
        position: subNodePoint(node, j),
        ...size,
        measured: size,
        draggable: false,
        connectable: false,
        ariaRole: "group",
        ariaLabel: `${look.label}, ${slotNouns[sub.slot]} of ${label}`,
        handles: [handle("target", "in", Position.Left, 5, size.height / 2)],
        data: { ...look, problems: messages(problems, sub.path) },
      };
    });
    const handles = handlesOf(node, strays);
    return [
      { id, type: "card", position: { x, y }, ...size, measured: size, handles, ariaRole: "group", ariaLabel: label, data },
      ...chips,
    ];
  });
}

export function edgesOf({ flow, boxes }: Scene, problems: Problem[], states: NodeStates): CanvasEdge[] {
  const back = backEdges(flow);
  const placed = new Map(flow.nodes.map((node, i) => [node.id, { node, box: boxes[i] as Box }]));
  const [obstacles, stretches] = [new Rows<Box>(), new Rows<Stretch>()];
  for (const box of boxes) obstacles.add(box, box.y, box.y + box.height);
  const arriving = Map.groupBy(flow.edges, (edge) => edge.to);
  const ran = (name: string): boolean => Object.hasOwn(states, name) && states[name] !== "skipped";
  const wires = [...new Map(flow.edges.map((edge) => [edgeId(edge), edge]))].flatMap(([id, edge]): CanvasEdge[] => {
    const [from, to] = [placed.get(edge.from), placed.get(edge.to)];
    if (!from || !to) return [];
    const start = { x: from.box.x + portX(from.node, edge.port), y: from.box.y + from.box.height };
    const end = { x: to.box.x + sizeOf(to.node).width / 2, y: to.box.y };
    const lane = laneFor(start, end, obstacles);
    const [x, ends] = [laneX(lane, start, end), [`${edge.from}~${edge.port}`, back.has(edge) ? id : edge.to]];
    const below = from.box.height - sizeOf(from.node).height + turnFor(start.y, 1, [start.x, x], ends, stretches);
    const above = turnFor(end.y, -1, [x, end.x], ends, stretches);
    const port = from.node.ports.indexOf(edge.port);
    const faults = port < 0 ? [`There is no port “${edge.port}”.`] : flow.implicit ? [] : messages(problems, ["edges", edge.index]);
    // States do not tell which port was taken, so an edge lights up only where there is no doubt.
    const certain = from.node.ports.length === 1 || arriving.get(edge.to)?.length === 1;
    const lit = ran(edge.from) && ran(edge.to) && !back.has(edge) && certain;
    const classes = [back.has(edge) && "canvas-back", faults.length > 0 && "canvas-faulty", lit && "canvas-lit"];
    return [
      {
        id,
        type: "wire",
        source: edge.from,
        sourceHandle: edge.port,
        target: edge.to,
        targetHandle: "in",
        className: classes.filter(Boolean).join(" "),
        ariaLabel: `Edge from ${from.node.name}${edge.port === "out" ? "" : ` (${edge.port})`} to ${to.node.name}`,
        data: { lane, below, above, note: faults.join("\n") },
      },
    ];
  });
  const ties = flow.nodes.flatMap((node) =>
    node.subNodes.map((sub): CanvasEdge => {
      const id = subNodeId(node, sub);
      return {
        id,
        source: node.id,
        sourceHandle: `~${sub.slot}`,
        target: id,
        targetHandle: "in",
        className: "canvas-tie",
        selectable: false,
        reconnectable: false,
        interactionWidth: 0,
        domAttributes: { "aria-hidden": true },
      };
    }),
  );
  return [...wires, ...ties];
}
