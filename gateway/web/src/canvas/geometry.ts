import { type FlowNode, type Point, type Slot, slots } from "../flow/graph";

export type Size = { width: number; height: number };
export type Box = Point & Size;

// Sizes follow from the flow alone, so that nothing waits for the browser to measure. nodes.css has the same heights.
export const card = { width: 224, height: 56 };
const portRow = 22;
export const slotRow = 22;
export const subNode = { width: 184, height: 32, gap: 40, pitch: 38 };
export const spacing = { x: 40, y: 64 };

export function isLabelled(ports: string[]): boolean {
  return ports.some((port) => port !== "out");
}

/** An agent that names another with `use` has only the sub-nodes that it writes out. */
export function slotsOf(node: FlowNode): Slot[] {
  const open = node.kind === "agent" && node.settings.use == null;
  return slots.filter((slot) => open || node.subNodes.some((sub) => sub.slot === slot));
}

export function sizeOf(node: FlowNode): Size {
  const rows = slotsOf(node).length;
  return {
    width: Math.max(card.width, node.ports.length * 72),
    height: card.height + (rows ? rows * slotRow + 8 : 0) + (isLabelled(node.ports) ? portRow : 0),
  };
}

/** The room that a node takes with its sub-nodes, which stand to its right. */
export function extentOf(node: FlowNode): Size {
  const { width, height } = sizeOf(node);
  const count = node.subNodes.length;
  return { width: width + (count ? subNode.gap + subNode.width : 0), height: Math.max(height, count * subNode.pitch) };
}

/** Relative to its agent. */
export function subNodePoint(node: FlowNode, index: number): Point {
  const { width, height } = sizeOf(node);
  const spare = height - node.subNodes.length * subNode.pitch;
  return { x: width + subNode.gap, y: Math.max(0, Math.min(card.height, spare)) + index * subNode.pitch };
}

export function portX(node: FlowNode, port: string): number {
  return (sizeOf(node).width * (Math.max(0, node.ports.indexOf(port)) + 0.5)) / Math.max(1, node.ports.length);
}

export function overlaps(a: Box, b: Box, margin = 0): boolean {
  return a.x < b.x + b.width + margin && b.x < a.x + a.width + margin && a.y < b.y + b.height + margin && b.y < a.y + a.height + margin;
}

export function boundsOf(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const [right, bottom] = [Math.max(...boxes.map((box) => box.x + box.width)), Math.max(...boxes.map((box) => box.y + box.height))];
  return boxes.length > 0 ? { x, y, width: right - x, height: bottom - y } : { x: 0, y: 0, ...card };
}

/** The place itself if it is free, or else the nearest one to its right. */
export function freePlace(wanted: Box, boxes: Box[]): Point {
  let { x } = wanted;
  for (const box of boxes.toSorted((a, b) => a.x - b.x)) if (overlaps({ ...wanted, x }, box, 16)) x = box.x + box.width + spacing.x;
  return { x, y: wanted.y };
}

/** The box that lies best in a direction from another. */
export function nearest<T extends Box>(from: Box, boxes: T[], direction: Point): T | undefined {
  let best: [number, T?] = [Infinity];
  for (const box of boxes) {
    const [dx, dy] = [box.x - from.x, box.y - from.y];
    const along = dx * direction.x + dy * direction.y;
    const cost = along + Math.abs(dx * direction.y) * 0.8 + Math.abs(dy * direction.x) * 3;
    if (along > 8 && cost < best[0]) best = [cost, box];
  }
  return best[1];
}
