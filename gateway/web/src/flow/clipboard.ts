import { identifier } from "../forms/references";
import { renameNode } from "../forms/rename";
import { getAt } from "./document";
import { type Catalog, type FlowNode, kindOf, nameOf, type Point } from "./graph";
import { titleOf, uniqueName } from "./nodes";
import { type Fields, fieldsOf, listOf, withValue } from "./values";
import { rewire, type Wiring, wiringOf } from "./wiring";
import { inline, toYaml } from "./write";

/** Some nodes and the edges among them, as YAML. `edges` is always there, so that an empty list is not taken for a chain. */
export function copyNodes(text: string, copied: FlowNode[], positionOf: (node: FlowNode) => Point | undefined): string {
  const { nodes, edges } = wiringOf(getAt(text, []));
  const names = new Set(copied.map((node) => node.name));
  return toYaml({
    nodes: copied.map((node) => ({ ...nodes[Number(node.path[1])], position: positionOf(node) })),
    edges: edges.filter((edge) => names.has(nameOf(edge.from)) && names.has(nameOf(edge.to))),
  });
}

/** Reads copied nodes, a whole flow, a list of nodes or one node. Other text gives none. */
export function readClipboard(clip: string, catalog: Catalog): Wiring {
  const value = getAt(clip, []);
  const root = fieldsOf(value);
  const { nodes, edges } = "nodes" in root ? wiringOf(root) : { nodes: [value].flat().map(fieldsOf), edges: [] };
  return { nodes: nodes.filter((node) => kindOf(node, catalog)), edges: Array.isArray(root.edges) && root.edges.length === 0 ? [] : edges };
}

function renamed(nodes: Fields[], index: number, to: string, catalog: Catalog): Fields[] {
  const node = nodes[index] as Fields;
  const from = nameOf(node.name);
  // Only the nodes that may mention the name are rewritten, which keeps a large paste quick.
  const mentions = (other: Fields): boolean => {
    const text = inline({ ...other, name: undefined }).normalize("NFC");
    return [JSON.stringify(from).slice(1, -1), identifier(from)].some((form) => text.includes(form));
  };
  if (!from || !nodes.some(mentions)) return nodes.with(index, { ...node, name: to });
  const involved = nodes.filter(
    (other) => mentions(other) || "merge" in other || identifier(nameOf(other.name)).startsWith(identifier(from)),
  );
  const rewritten = listOf(getAt(renameNode(toYaml({ nodes: involved }), from, to, catalog), ["nodes"])).map(fieldsOf);
  return nodes.map((other) => rewritten[involved.indexOf(other)] ?? other);
}

/** Adds nodes under names that are free, with their references to each other rewritten. A second start is left out. */
export function pasteNodes(
  text: string,
  catalog: Catalog,
  clip: Wiring,
  positions: (Point | undefined)[],
): { text: string; names: string[] } {
  const present = wiringOf(getAt(text, [])).nodes;
  const taken = present.map((node) => nameOf(node.name));
  const hasStart = present.some((node) => "start" in node);
  let nodes = clip.nodes
    .map((node, i) => fieldsOf(withValue(node, ["position"], positions[i])))
    .filter((node) => !(hasStart && "start" in node));
  const original = nodes.map((node) => nameOf(node.name));
  const names: string[] = [];
  for (const [i, name] of original.entries()) {
    const free = name !== "" && uniqueName(name, [...taken, ...names]) === name;
    names.push(free ? name : uniqueName(name || titleOf(kindOf(nodes[i], catalog)), [...taken, ...original, ...names]));
    const repeated = original.indexOf(name) < i;
    if (!free) nodes = repeated ? nodes.with(i, { ...nodes[i], name: names[i] }) : renamed(nodes, i, names[i] as string, catalog);
  }
  const now = (end: unknown): string | undefined => names[original.indexOf(nameOf(end))];
  const edges = clip.edges.map((edge) => ({ ...edge, from: now(edge.from), to: now(edge.to) })).filter((edge) => edge.from && edge.to);
  if (nodes.length === 0) return { text, names };
  return { text: rewire(text, catalog, (wiring) => ({ nodes: [...wiring.nodes, ...nodes], edges: [...wiring.edges, ...edges] })), names };
}
