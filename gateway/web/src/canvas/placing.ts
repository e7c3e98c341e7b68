import { copyNodes, pasteNodes, readClipboard } from "../flow/clipboard";
import { type FlowNode, type Point, readFlow } from "../flow/graph";
import { addNode, type Edited, jointFor, placeNodes } from "../flow/nodes";
import { toYaml } from "../flow/write";
import type { Scene } from "./elements";
import { boundsOf, type Box, card, extentOf, freePlace, overlaps, spacing } from "./geometry";
import { boxesOf } from "./layout";

// A file without positions gets none until someone chooses a place. Then every node gets one, so that nothing jumps.

function isPlaced({ flow }: Scene): boolean {
  return flow.nodes.some((node) => node.position);
}

export function move(text: string, { flow, boxes }: Scene, moved: Map<string, Point>): string {
  return placeNodes(
    text,
    flow.nodes.map((node, i) => moved.get(node.id) ?? (node.position ? undefined : boxes[i])),
  );
}

export function addAt(text: string, scene: Scene, kind: string, point: Point): Edited {
  const position = { x: Math.round(point.x - card.width / 2), y: Math.round(point.y - card.height / 2) };
  return addNode(move(text, scene, new Map()), scene.catalog, kind, undefined, position);
}

/** Adds a node after the selected one if it can, and otherwise in a free place near `centre`. */
export function addNear(text: string, scene: Scene, kind: string, selected: FlowNode | undefined, centre: Point): Edited {
  const { flow, boxes, catalog } = scene;
  const joint = jointFor(flow, kind, selected);
  const added = addNode(text, catalog, kind, joint);
  const index = Number(added.path[1]);
  const node = readFlow(added.text, catalog).nodes[index];
  if (!isPlaced(scene) || added.text === text || !node) return added;
  const above = joint && boxes[flow.nodes.indexOf(joint.from)];
  const corner = above ? { x: above.x, y: above.y + above.height + spacing.y } : { x: centre.x - card.width / 2, y: centre.y };
  const wanted = { ...corner, ...extentOf(node) };
  // A node that goes into an edge pushes down what lies below.
  const pushes = above && joint.to !== undefined && boxes.some((box) => overlaps(box, wanted, 16));
  const others = boxes.map((box) => (pushes && box.y >= above.y + above.height ? { ...box, y: box.y + wanted.height + spacing.y } : box));
  const positions = others.map((box, i): Point | undefined => (box === boxes[i] && flow.nodes[i]?.position ? undefined : box));
  return { ...added, text: placeNodes(added.text, positions.toSpliced(index, 0, freePlace(wanted, others))) };
}

export function copy(text: string, { flow, boxes }: Scene, nodes: FlowNode[]): string {
  return copyNodes(text, nodes, (node) => {
    const { x, y } = boxes[flow.nodes.indexOf(node)] as Box;
    return node.position && { x, y };
  });
}

/** Pasted nodes keep their arrangement, and go beside whatever is in their way. */
export function paste(text: string, scene: Scene, clip: string): { text: string; names: string[] } {
  const wiring = readClipboard(clip, scene.catalog);
  if (!isPlaced(scene)) return pasteNodes(text, scene.catalog, wiring, []);
  const boxes = boxesOf(readFlow(toYaml(wiring), scene.catalog));
  const bounds = boundsOf(boxes);
  const shift = freePlace(bounds, scene.boxes).x - bounds.x;
  return pasteNodes(
    text,
    scene.catalog,
    wiring,
    boxes.map(({ x, y }) => ({ x: x + shift, y })),
  );
}
