import { edit } from "./document";
import { type Catalog, type FlowEdge, type FlowNode, nameOf, readFlow, shapeError } from "./graph";
import { type Fields, fieldsOf, listOf, same, withValue } from "./values";

/** A flow's nodes and edges as the file would hold them, a chain's edges too. */
export type Wiring = { nodes: Fields[]; edges: Fields[] };

export type Link = Omit<FlowEdge, "index">;

/** The start of an edge. Only a node with the one port "out" leaves it unsaid. */
export function leaving(name: string, port: string): Fields {
  return { from: name, port: port === "out" ? undefined : port };
}

function chainOf(nodes: Fields[]): Fields[] {
  return nodes.slice(1).map((node, i) => ({ from: nameOf(nodes[i]?.name), to: nameOf(node.name) }));
}

export function wiringOf(root: unknown): Wiring {
  const [nodes, edges] = [listOf(fieldsOf(root).nodes).map(fieldsOf), listOf(fieldsOf(root).edges).map(fieldsOf)];
  return { nodes, edges: edges.length > 0 ? edges : chainOf(nodes).filter((_, i) => !("output" in (nodes[i] as Fields))) };
}

function isChain({ nodes, edges }: Wiring, catalog: Catalog): boolean {
  const chain = chainOf(nodes);
  const byOwnPort = (edge: Fields, node: Fields): boolean =>
    edge.port === undefined ||
    (!("loop" in node) && catalog.kinds?.some(({ name = "", ports }) => name in node && ports?.[0] === edge.port)) === true;
  return (
    edges.length === chain.length &&
    chain.every(({ from, to }, i) => edges.some((edge) => edge.from === from && edge.to === to && byOwnPort(edge, nodes[i] as Fields)))
  );
}

/** Changes nodes and edges together. A flow without `edges` stays so for as long as it is a chain. */
export function rewire(text: string, catalog: Catalog, change: (wiring: Wiring) => Wiring): string {
  return edit(text, (root) => {
    if (shapeError(root)) return root;
    const before = wiringOf(root);
    const after = change(before);
    // An item that is no mapping goes back as it was written.
    const restored = (list: keyof Wiring): unknown[] => {
      const written = new Map(listOf(fieldsOf(root)[list]).map((item, i) => [before[list][i], item]));
      return after[list].map((item) => (written.has(item) ? written.get(item) : item));
    };
    const implicit = listOf(fieldsOf(root).edges).length === 0;
    const changed = withValue(root, ["nodes"], restored("nodes"));
    return implicit && (after.edges.length === 0 || isChain(after, catalog)) ? changed : withValue(changed, ["edges"], restored("edges"));
  });
}

/** Whether an edge as written is this one. */
export function isLink(edge: Fields, link: Link, from: FlowNode | undefined): boolean {
  const port = nameOf(edge.port) || (from?.ports[0] ?? "out");
  const samePort = port === link.port || (/^(true|false)$/i.test(port) && port.toLowerCase() === link.port);
  return samePort && nameOf(edge.from) === link.from && nameOf(edge.to) === link.to;
}

/** Why an edge cannot be drawn, if it cannot. */
export function refusal(nodes: FlowNode[], edges: FlowEdge[], link: Link): string | undefined {
  const [from, to] = [link.from, link.to].map((id) => nodes.find((node) => node.id === id));
  if (!from || !to || from.id !== from.name || to.id !== to.name) return "Give both nodes a name of their own first.";
  if (to.kind === "start") return "No edge may lead to the start.";
  if (!from.ports.includes(link.port)) return `“${from.name}” has no port “${link.port}”.`;
  return edges.some(({ from, port, to }) => same({ from, port, to }, link)) ? "That edge exists already." : undefined;
}

/** Adds an edge, or puts it in the place of another, which keeps the order of a join. */
export function connect(text: string, catalog: Catalog, link: Link, instead?: Link): string {
  const flow = readFlow(text, catalog);
  if (refusal(flow.nodes, flow.edges, link)) return text;
  const source = flow.nodes.find(({ id }) => id === instead?.from);
  return rewire(text, catalog, ({ nodes, edges }) => {
    const at = instead ? edges.findIndex((edge) => isLink(edge, instead, source)) : -1;
    const edge = { ...leaving(link.from, link.port), to: link.to };
    if (at < 0) return { nodes, edges: [...edges, edge] };
    return {
      nodes,
      edges: edges.with(at, instead?.from === link.from && instead.port === link.port ? { ...edges[at], to: link.to } : edge),
    };
  });
}

/** Removes edges. The last one stays, since a flow without any is a chain. */
export function disconnect(text: string, catalog: Catalog, links: Link[]): string {
  const byId = new Map(readFlow(text, catalog).nodes.map((node) => [node.id, node]));
  return rewire(text, catalog, ({ nodes, edges }) => {
    const kept = edges.filter((edge) => !links.some((link) => isLink(edge, link, byId.get(link.from))));
    return { nodes, edges: kept.length > 0 ? kept : edges };
  });
}
