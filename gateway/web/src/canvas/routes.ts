import type { Point } from "../flow/graph";
import type { Box } from "./geometry";

const clearance = 20;

/** Where an edge runs up or down: under its source, over its target, or in a lane of its own at this x. */
export type Lane = "source" | "target" | number;

/** The nearest lane that crosses no node. One of its own is added to the obstacles, so that no two edges share it. */
export function laneFor(from: Point, to: Point, obstacles: Box[]): Lane {
  const down = to.y > from.y;
  const [top, bottom] = down ? [from.y + 4, to.y - 4] : [to.y - clearance, from.y + clearance];
  const between = obstacles.filter((box) => box.y < bottom && box.y + box.height > top);
  const isFree = (x: number): boolean => between.every((box) => x < box.x - 8 || x > box.x + box.width + 8);
  if (down && isFree(to.x)) return "target";
  if (down && isFree(from.x)) return "source";
  const detour = (x: number): number => 1.1 * Math.abs(x - from.x) + Math.abs(x - to.x);
  const sides = between.flatMap((box) => [box.x - clearance, box.x + box.width + clearance]);
  const x = sides.sort((a, b) => detour(a) - detour(b)).find(isFree) ?? from.x;
  obstacles.push({ x, y: top, width: 0, height: bottom - top });
  return x;
}

function toward(from: Point, to: Point, most: number): string {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const share = Math.min(most, length / 2) / length;
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** An SVG path with rounded corners. `turn` is how far below the port it first bends. */
export function pathFor(from: Point, to: Point, lane: Lane, turn: number): string {
  const x = lane === "source" ? from.x : lane === "target" ? to.x : lane;
  const room = to.y > from.y ? (to.y - from.y) / 2 : Infinity;
  const [first, last] = [from.y + Math.min(turn, room), to.y - Math.min(clearance, room)];
  const corners = [from, { x: from.x, y: first }, { x, y: first }, { x, y: last }, { x: to.x, y: last }, to];
  const points = corners.filter((point, i) => point.x !== corners[i - 1]?.x || point.y !== corners[i - 1]?.y);
  const steps = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    return `L${toward(point, before, 10)}Q${point.x} ${point.y} ${toward(point, after, 10)}`;
  });
  return steps.join("");
}
