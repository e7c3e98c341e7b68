import { edit, getAt, setAt } from "./document";
import { type Catalog, type Flow, type FlowNode, nameOf, type Point, readFlow, type Slot } from "./graph";
import { type Fields, fieldsOf, isFields, listOf, type Path, valueAt, withValue } from "./values";
import { isLink, leaving, rewire } from "./wiring";

export type Edited = { text: string; path: Path };

const spelled: Record<string, string> = { http: "HTTP", mcp: "MCP", sql: "SQL", csv: "CSV", s3: "S3" };

/** A kind as people read it: `sql_agent` is "SQL agent". */
export function titleOf(kind: string): string {
  const words = kind.split("_").map((word) => spelled[word] ?? word);
  return words.join(" ").replace(/^./, (letter) => letter.toUpperCase());
}

/** The name, or else the name with a number. Templates cannot tell a space from an underscore. */
export function uniqueName(name: string, taken: string[], separator = " "): string {
  const used = new Set(taken.map((other) => other.replaceAll(" ", "_")));
  const stem = name.replace(/[ _]\d+$/, "");
  let unique = name;
  for (let n = 2; used.has(unique.replaceAll(" ", "_")); n++) unique = `${stem}${separator}${n}`;
  return unique;
}

function settingsFor(kind: string): Fields {
  // Without a route, a router would have no port to draw from.
  return kind === "router" ? { routes: [{ name: "match", operator: "contains", value: "yes" }], default_route: "other" } : {};
}

/** Where a new node joins the graph: at a port, and before `to` if it takes the place of an edge. */
export type Joint = { from: FlowNode; port: string; to?: string };

/** After the selected node: at its first free port, or else within its only edge. A chain grows at its end. */
export function jointFor(flow: Flow, kind: string, selected: FlowNode | undefined): Joint | undefined {
  const last = flow.implicit ? flow.nodes.findLast((node) => node.ports.length > 0) : undefined;
  const from = selected?.ports.length ? selected : last;
  if (!from || kind === "start" || from.id !== from.name) return undefined;
  const edges = flow.edges.filter((edge) => edge.from === from.id);
  const free = from.ports.find((port) => !edges.some((edge) => edge.port === port));
  if (free !== undefined && (from === selected || edges.length === 0)) return { from, port: free };
  return edges[0] && edges.length === 1 && kind !== "output" ? { from, port: edges[0].port, to: edges[0].to } : undefined;
}

export function addNode(text: string, catalog: Catalog, kind: string, joint?: Joint, position?: Point): Edited {
  const before = readFlow(text, catalog).nodes;
  const name = uniqueName(
    titleOf(kind),
    before.map((node) => node.name),
  );
  const node = { name, [kind]: settingsFor(kind), position };
  // The first output in the file is the run's, so a new one goes last.
  const index = kind === "start" ? 0 : joint && kind !== "output" ? Number(joint.from.path[1]) + 1 : before.length;
  const onward = kind === "loop" ? "done" : kind === "router" ? "other" : catalog.kinds?.find((entry) => entry.name === kind)?.ports?.[0];
  const edited = rewire(text, catalog, (wiring) => {
    const [nodes, edges] = [wiring.nodes.toSpliced(index, 0, node), wiring.edges];
    if (!joint) return { nodes, edges };
    const { from, port, to } = joint;
    const at = to === undefined ? -1 : edges.findIndex((edge) => isLink(edge, { from: from.id, port, to }, from));
    if (at < 0) return { nodes, edges: [...edges, { ...leaving(from.name, port), to: name }] };
    return { nodes, edges: edges.toSpliced(at, 1, { ...edges[at], to: name }, { ...leaving(name, onward ?? "out"), to }) };
  });
  return { text: edited, path: ["nodes", index] };
}

/** Takes a node's edges away. If one led in and one out, its neighbours are joined. */
function bypass(edges: Fields[], name: string): Fields[] {
  const [into, out] = [edges.filter((edge) => nameOf(edge.to) === name), edges.filter((edge) => nameOf(edge.from) === name)];
  const [first, second] = [into[0], out[0]];
  const joins =
    first &&
    second &&
    into.length + out.length === 2 &&
    first.from !== second.to &&
    !edges.some((edge) => edge.from === first.from && edge.to === second.to);
  return edges.flatMap((edge) =>
    joins && edge === second ? [{ ...first, to: second.to }] : into.includes(edge) || out.includes(edge) ? [] : [edge],
  );
}

export function removeNodes(text: string, catalog: Catalog, removed: FlowNode[]): string {
  if (removed.length === 0) return text;
  const indexes = new Set(removed.map((node) => node.path[1]));
  return rewire(text, catalog, (wiring) => {
    const nodes = wiring.nodes.filter((_, i) => !indexes.has(i));
    const gone = removed.map((node) => node.name).filter((name) => !nodes.some((node) => nameOf(node.name) === name));
    return { nodes, edges: gone.reduce(bypass, wiring.edges) };
  });
}

/** Writes positions, by the nodes' places in the file. */
export function placeNodes(text: string, positions: (Point | undefined)[]): string {
  return edit(text, (root) => {
    const nodes = listOf(fieldsOf(root).nodes).map((node, i) => {
      const point = positions[i];
      return point && isFields(node) ? withValue(node, ["position"], { x: Math.round(point.x), y: Math.round(point.y) }) : node;
    });
    return nodes.length > 0 ? withValue(root, ["nodes"], nodes) : root;
  });
}

/** Gives an agent a sub-node. A tool's `kind` is a node kind, or "use" for a registered tool. */
export function addSubNode(text: string, agent: FlowNode, slot: Slot, kind = "use"): Edited {
  const at = [...agent.path, agent.kind, slot];
  const siblings = [getAt(text, at) ?? []].flat();
  const named = (name: string): string =>
    uniqueName(
      name,
      siblings.map((item) => nameOf(fieldsOf(item).name)),
      "_",
    );
  const tool = kind === "use" ? { use: "" } : { name: kind === "mcp" ? undefined : named(kind), [kind]: settingsFor(kind) };
  const values = {
    model: "",
    memory: {},
    tools: tool,
    retrievers: { knowledge_base: "" },
    skills: { name: named("skill"), description: "" },
  };
  if (slot === "model" || slot === "memory") return { text: setAt(text, at, values[slot]), path: at };
  return { text: setAt(text, at, [...siblings, values[slot]]), path: [...at, siblings.length] };
}

/** The paths are in file order. A list goes with its last item. */
export function removeSubNodes(text: string, paths: Path[]): string {
  return edit(text, (root) =>
    paths.reduceRight((value, path) => {
      const list = path.slice(0, -1);
      return withValue(value, typeof path.at(-1) === "number" && listOf(valueAt(value, list)).length === 1 ? list : path, undefined);
    }, root),
  );
}
