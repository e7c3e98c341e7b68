import { type FlowNode, type Point, readFlow, type Slot } from "../flow/graph";
import { addSubNode, type Edited, placeNodes, removeNodes, removeSubNodes } from "../flow/nodes";
import type { Path } from "../flow/values";
import { connect, disconnect, type Link, refusal } from "../flow/wiring";
import { edgeId, type Scene, subNodeId } from "./elements";
import { autoLayout } from "./layout";
import { addAt, addNear, copy, move, paste } from "./placing";
import type { Selection } from "./useSelection";

export type Context = {
  text: string;
  scene: Scene;
  selection: Selection;
  onChange?: (text: string, mergeKey?: string) => void;
  onSelect: (path: Path | null) => void;
  /** Says why something was not done. */
  tell: (notice: string) => void;
};

const unwritable = "That change cannot be written into this file as it is formatted. Make it in the YAML.";
const lastEdge = "A flow without edges is a chain in file order. Draw another edge before you delete the last.";

/** Everything that the canvas does to the text, whether by pointer or by keyboard. */
export class Commands {
  constructor(private readonly context: Context) {}

  get nodes(): FlowNode[] {
    return this.context.scene.flow.nodes.filter(({ id }) => this.context.selection.picked.has(id));
  }

  get onlyNode(): FlowNode | undefined {
    return this.context.selection.picked.size === 1 ? this.nodes[0] : undefined;
  }

  private write(text: string, ifUnchanged = "", mergeKey?: string): boolean {
    const changed = text !== this.context.text;
    this.context.tell(changed ? "" : ifUnchanged);
    if (changed) this.context.onChange?.(text, mergeKey);
    return changed;
  }

  private open({ text, path }: Edited): void {
    if (this.write(text, unwritable)) this.context.onSelect(path);
  }

  add(kind: string, centre: Point): void {
    this.open(addNear(this.context.text, this.context.scene, kind, this.onlyNode, centre));
  }

  drop(kind: string, point: Point): void {
    this.open(addAt(this.context.text, this.context.scene, kind, point));
  }

  addToSlot(id: string, slot: Slot, kind?: string): void {
    const agent = this.context.scene.flow.nodes.find((node) => node.id === id);
    if (agent) this.open(addSubNode(this.context.text, agent, slot, kind));
  }

  connect(link: Link, instead?: Link): void {
    const { flow, catalog } = this.context.scene;
    this.write(connect(this.context.text, catalog, link, instead), refusal(flow.nodes, flow.edges, link) ?? unwritable);
  }

  disconnect(link: Link): void {
    this.write(disconnect(this.context.text, this.context.scene.catalog, [link]), lastEdge);
  }

  move(moved: Map<string, Point>, mergeKey?: string): void {
    if (moved.size > 0) this.write(move(this.context.text, this.context.scene, moved), "", mergeKey);
  }

  nudge(by: Point): void {
    const { targets } = this.context.selection;
    const ids = new Set(this.nodes.map(({ id }) => id));
    const moved = targets.filter(({ id }) => ids.has(id)).map(({ id, x, y }): [string, Point] => [id, { x: x + by.x, y: y + by.y }]);
    this.move(new Map(moved), `move ${[...ids].join()}`);
  }

  layOut(): void {
    this.write(placeNodes(this.context.text, autoLayout(this.context.scene.flow)));
  }

  remove(): void {
    const { text, scene, selection, onSelect, tell } = this.context;
    const { flow, catalog } = scene;
    const gone = new Set(this.nodes.map(({ id }) => id));
    const subNodes = flow.nodes.flatMap((node) => node.subNodes.filter((sub) => selection.picked.has(subNodeId(node, sub))));
    const links = flow.edges.filter((edge) => selection.picked.has(edgeId(edge)) && !gone.has(edge.from) && !gone.has(edge.to));
    let edited = removeSubNodes(
      text,
      subNodes.map(({ path }) => path),
    );
    if (links.length > 0) edited = disconnect(edited, catalog, links);
    edited = removeNodes(edited, catalog, this.nodes);
    if (!this.write(edited, links.length > 0 ? lastEdge : "")) return;
    const left = readFlow(edited, catalog);
    if (!flow.implicit && left.implicit && left.edges.length > 0) tell("No edge is left, so the nodes now form a chain in file order.");
    selection.pick([]);
    onSelect(null);
  }

  copy(): string | undefined {
    return this.nodes.length > 0 ? copy(this.context.text, this.context.scene, this.nodes) : undefined;
  }

  paste(clip: string): void {
    const { scene, selection, onSelect, tell } = this.context;
    try {
      const { text, names } = paste(this.context.text, scene, clip);
      if (!this.write(text, "There is nothing to paste. Copy some nodes other than the start, or their YAML, first.")) return;
      onSelect(null);
      selection.pick(names);
    } catch (error) {
      tell(`The nodes cannot be pasted under new names. ${(error as Error).message}`);
    }
  }

  duplicate(): void {
    const clip = this.copy();
    if (clip) this.paste(clip);
  }
}
