import type { Point } from "../flow/graph";
import type { Box } from "./geometry";
import type { Rows } from "./rows";

const clearance = 20;

/** Where an edge runs up or down: under its source, over its target, or in a lane of its own at this x. */
export type Lane = "source" | "target" | number;

/** The nearest lane that crosses no node. One of its own is added to the obstacles, so that no two edges share it. */
export function laneFor(from: Point, to: Point, obstacles: Rows<Box>): Lane {
  // A level stretch needs some room, or it would run along the edge of a node.
  const down = to.y - from.y > (Math.abs(to.x - from.x) < 6 * clearance ? 0 : 2 * clearance);
  const [top, bottom] = down ? [from.y + 4, to.y - 4] : [to.y - clearance, from.y + clearance];
  const between = obstacles.near(top, bottom).filter((box) => box.y < bottom && box.y + box.height > top);
  const isFree = (x: number): boolean => between.every((box) => x < box.x - 8 || x > box.x + box.width + 8);
  if (down && isFree(to.x)) return "target";
  if (down && isFree(from.x)) return "source";
  const detour = (x: number): number => 1.1 * Math.abs(x - from.x) + Math.abs(x - to.x);
  const sides = between.flatMap((box) => [box.x - clearance, box.x + box.width + clearance]);
  const x = sides.sort((a, b) => detour(a) - detour(b)).find(isFree) ?? from.x;
  obstacles.add({ x, y: top, width: 0, height: bottom - top }, Math.min(top, bottom), Math.max(top, bottom));
  return x;
}

function toward(from: Point, to: Point, most: number): string {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const share = Math.min(most, length / 2) / length;
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** A level stretch of an edge. Edges that share a port or a target may share one. */
export type Stretch = { y: number; left: number; right: number; ends: string[] };

/** How far from `y` a stretch between two x runs clear of the others, to which it is added. `way` is 1 for below and -1 for above. */
export function turnFor(y: number, way: number, xs: [number, number], ends: string[], stretches: Rows<Stretch>): number {
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const others = stretches
    .near(y - 50, y + 50)
    .filter((other) => other.left <= right && other.right >= left && !other.ends.some((end) => ends.includes(end)));
  const turn = [22, 32, 42, 14].find((offset) => others.every((other) => Math.abs(other.y - y - way * offset) > 6)) ?? 22;
  const level = y + way * turn;
  if (right > left) stretches.add({ y: level, left, right, ends }, level, level);
  return turn;
}

export function laneX(lane: Lane, from: Point, to: Point): number {
  return lane === "source" ? from.x : lane === "target" ? to.x : lane;
}

/** An SVG path with rounded corners. It bends `below` the port and `above` the target. */
export function pathFor(from: Point, to: Point, lane: Lane, below: number, above: number): string {
  const x = laneX(lane, from, to);
  const room = to.y > from.y && typeof lane === "string" ? Math.max(0, to.y - from.y - 6) : Infinity;
  const [first, last] = [from.y + Math.min(below, room), to.y - Math.min(above, room)];
  const leaving = x === from.x ? [] : [from.x, x].map((corner) => ({ x: corner, y: first }));
  const arriving = x === to.x ? [] : [x, to.x].map((corner) => ({ x: corner, y: last }));
  const corners = [from, ...leaving, ...arriving, to];
  const points = corners.filter((point, i) => point.x !== corners[i - 1]?.x || point.y !== corners[i - 1]?.y);
  const steps = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    return `L${toward(point, before, 10)}Q${point.x} ${point.y} ${toward(point, after, 10)}`;
  });
  return steps.join("");
}
