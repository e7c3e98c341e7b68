import type { Schema } from "../api/client";
import { getAt, syntaxError } from "./document";
import { type Fields, fieldsOf, isFields, isNumber, listOf, type Path, textOf, valueAt } from "./values";

export type Catalog = Schema["registry.Catalog"];
export type Problem = { message: string; node?: string; line?: number; column?: number; path?: Path };
export type NodeStates = Record<string, "running" | "succeeded" | "failed" | "waiting" | "skipped">;
export type Point = { x: number; y: number };

export const slots = ["model", "tools", "retrievers", "skills", "memory"] as const;
export type Slot = (typeof slots)[number];

/** An agent's model, memory, or one of its tools, retrievers or skills. `kind` is a tool's kind, or "". */
export type SubNode = { slot: Slot; path: Path; kind: string; value: unknown };

export type FlowNode = {
  /** Unique even where the name is missing or repeated. */
  id: string;
  name: string;
  /** "" if the node has none that the catalogue knows. */
  kind: string;
  path: Path;
  /** The fields of its kind. */
  settings: Fields;
  /** First port first. A node that does not branch has "out". */
  ports: string[];
  position?: Point;
  subNodes: SubNode[];
};

/** `from` and `to` are node ids. `index` is its place in `edges`, or in the chain that stands in for them. */
export type FlowEdge = { from: string; port: string; to: string; index: number };

export type Flow = { nodes: FlowNode[]; edges: FlowEdge[]; implicit: boolean; error?: string };

export function kindOf(node: unknown, catalog: Catalog | undefined): string {
  return Object.keys(fieldsOf(node)).find((key) => catalog?.kinds?.some((kind) => kind.name === key)) ?? "";
}

/** Only importers write this kind, in place of what they cannot translate. Nobody is offered it. */
export const placeholder = "unsupported";

export function nameOf(value: unknown): string {
  return textOf(value).normalize("NFC");
}

function portsOf(node: Fields, kind: string, catalog: Catalog | undefined): string[] {
  let ports = catalog?.kinds?.find(({ name }) => name === kind)?.ports ?? [];
  if (kind === "router") {
    const { routes, default_route } = fieldsOf(node.router);
    ports = [...listOf(routes).map((route) => fieldsOf(route).name), default_route].map(nameOf).filter(Boolean);
  } else if (ports.length === 0 && kind !== "output") ports = ["out"];
  return [...new Set(textOf(node.on_error).trim().toLowerCase() === "branch" ? [...ports, "error"] : ports)];
}

function subNodesOf(agent: Fields, path: Path, catalog: Catalog | undefined): SubNode[] {
  return slots.flatMap((slot): SubNode[] => {
    const value = agent[slot];
    if (slot === "model" || slot === "memory") return value == null ? [] : [{ slot, path: [...path, slot], kind: "", value }];
    return listOf(value).map((item, i) => ({
      slot,
      path: [...path, slot, i],
      kind: slot === "tools" ? kindOf(item, catalog) : "",
      value: item,
    }));
  });
}

function pointOf(position: unknown): Point | undefined {
  if (position == null) return undefined;
  const [x = 0, y = 0] = ["x", "y"].map((axis) => valueAt(position, [axis])).map((value) => (isNumber(value) ? Number(String(value)) : 0));
  return Number.isFinite(x + y) ? { x, y } : undefined;
}

function readNodes(values: unknown[], catalog: Catalog | undefined): FlowNode[] {
  const taken = new Set<string>();
  return values.map(fieldsOf).map((node, i) => {
    const [name, kind] = [nameOf(node.name), kindOf(node, catalog)];
    const id = name && !taken.has(name) ? name : `${name}~${i}`;
    taken.add(id);
    const settings = fieldsOf(node[kind]);
    const subNodes = kind === "agent" ? subNodesOf(settings, ["nodes", i, kind], catalog) : [];
    return {
      id,
      name,
      kind,
      path: ["nodes", i],
      settings,
      ports: portsOf(node, kind, catalog),
      position: pointOf(node.position),
      subNodes,
    };
  });
}

/** Why nodes cannot be added to a document without overwriting something. */
export function shapeError(root: unknown): string | undefined {
  if (root != null && !isFields(root)) return "A flow is a mapping with a name and nodes";
  const odd = ["nodes", "edges"].find((field) => !Array.isArray(fieldsOf(root)[field] ?? []));
  return odd && `“${odd}” must be a list`;
}

/** The graph of a file's first flow. It shows whatever can be shown of an invalid one. */
export function readFlow(text: string, catalog: Catalog | undefined): Flow {
  const error = syntaxError(text) ?? shapeError(getAt(text, []));
  const nodes = readNodes(error ? [] : listOf(getAt(text, ["nodes"])), catalog);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const listed = listOf(getAt(text, ["edges"])).map(fieldsOf);
  const implicit = listed.length === 0;
  const written: Fields[] = implicit ? nodes.slice(1).map((node, i) => ({ from: nodes[i]?.id, to: node.id })) : listed;
  const edges = written.flatMap((edge, index) => {
    const [from, to] = [byId.get(nameOf(edge.from)), byId.get(nameOf(edge.to))];
    if (!from || !to || (implicit && from.kind === "output")) return [];
    let port = nameOf(edge.port) || (from.ports[0] ?? "out");
    if (/^(true|false)$/i.test(port) && !from.ports.includes(port)) port = port.toLowerCase();
    if (from.kind === placeholder && !from.ports.includes(port)) from.ports.push(port);
    return [{ from: from.id, port, to: to.id, index }];
  });
  return { nodes, edges, implicit, error };
}
