import { failed, instant, milliseconds, type Step, type Usage } from "./model";

/** A line of the timeline: a step, or a part of one such as a loop's item. Its times and totals include what is within it. */
export interface Row {
  id: string;
  label: string;
  step?: Step;
  parent?: Row;
  depth: number;
  /** Its place among its siblings, from 1. */
  position: number;
  children: Row[];
  start: number;
  /** Infinity while it is under way. */
  end: number;
  tokens: number;
  cost: number;
  failed: boolean;
}

export interface Tree {
  root: Row;
  byId: Map<string, Row>;
}

export const orchestrators = ["task_orchestrator", "collaboration_orchestrator"];

/** Undoes the escapes of a name within a step's id. */
export function unescaped(segment: string): string {
  return segment.replace(/%2F|%25/gi, decodeURIComponent);
}

/** What to call the part of a step that these segments lead to. Without a name, it gets no line of its own. */
function partName(kind: string | undefined, segments: string[]): string | undefined {
  const last = unescaped(segments.at(-1) ?? "");
  const before = segments.at(-2);
  if (orchestrators.includes(kind ?? "")) {
    if (segments.length === 2) return `Task ${last}${before === "redo" ? ", again" : ""}`;
    return segments.length === 4 && before === "parts" ? `Part ${last}` : undefined;
  }
  const pass = /^(.+)~(\d+)$/.exec(last);
  if (pass) return `Pass ${pass[2]} of ${pass[1]}`;
  if (!/^\d+$/.test(last)) return last === "child" ? undefined : last;
  if (before !== undefined) return undefined;
  return kind === "loop" || kind === "iteration" ? `Item ${last}` : `Round ${last}`;
}

function addRow(parent: Row | undefined, id: string, label: string): Row {
  const [depth, position] = parent ? [parent.depth + 1, parent.children.length + 1] : [0, 1];
  const row: Row = { id, label, parent, depth, position, children: [], start: Infinity, end: -Infinity, tokens: 0, cost: 0, failed: false };
  parent?.children.push(row);
  return row;
}

// A live run's tree is built many times, mostly from the same steps.
const spans = new WeakMap<Step, [number, number]>();

/** An inherited step has the times of another run. */
function spanOf(step: Step): [number, number] {
  let span = spans.get(step);
  if (!span) {
    const start = instant(step.start_time);
    span = step.inherited || step.state === "SKIPPED" ? [Infinity, -Infinity] : [start, start + (milliseconds(step.duration) ?? Infinity)];
    spans.set(step, span);
  }
  return span;
}

export function buildTree(steps: ReadonlyMap<string, Step>, usage?: ReadonlyMap<string, Usage>): Tree {
  const root = addRow(undefined, "", "");
  const byId = new Map<string, Row>();

  function parentOf(id: string): Row {
    const slash = id.lastIndexOf("/");
    if (slash < 0) return root;
    const above = id.slice(0, slash);
    let row = byId.get(above);
    if (row) return row;
    const parent = parentOf(above);
    let holder = parent;
    while (!holder.step && holder.parent) holder = holder.parent;
    const label = partName(holder.step?.kind, above.slice(holder.id ? holder.id.length + 1 : 0).split("/"));
    if (label === undefined) return parent;
    byId.set(above, (row = addRow(parent, above, label)));
    return row;
  }

  for (const [id, step] of steps) {
    const row = byId.get(id) ?? addRow(parentOf(id), id, "");
    [row.label, row.step] = [step.node ?? id, step];
    byId.set(id, row);
    const [start, end] = spanOf(step);
    const used = usage?.get(id);
    for (let around: Row | undefined = row; around; around = around.parent) {
      around.start = Math.min(around.start, start);
      around.end = Math.max(around.end, end);
      around.tokens += used?.total_tokens ?? 0;
      around.cost += used?.cost ?? 0;
      around.failed ||= failed(step.state);
    }
  }
  return { root, byId };
}

/** The rows that match, and those that hold them. It is undefined if nothing is asked for. */
export function matching({ byId }: Tree, search: string, failedOnly: boolean): Set<Row> | undefined {
  const wanted = search.trim().normalize("NFC").toLowerCase();
  if (!wanted && !failedOnly) return undefined;
  const found = new Set<Row>();
  for (const row of byId.values()) {
    const { kind = "", state, error } = row.step ?? {};
    if (failedOnly && !failed(state)) continue;
    const texts = [row.id, row.label, kind, error?.reason, error?.message];
    if (wanted && !texts.some((text) => text?.toLowerCase().includes(wanted))) continue;
    for (let around: Row | undefined = row; around && !found.has(around); around = around.parent) found.add(around);
  }
  return found;
}

export function visibleRows({ root }: Tree, isOpen: (row: Row) => boolean, kept?: Set<Row>): Row[] {
  const rows: Row[] = [];
  function visit(row: Row): void {
    if (kept && !kept.has(row)) return;
    rows.push(row);
    if (row.children.length > 0 && isOpen(row)) row.children.forEach(visit);
  }
  root.children.forEach(visit);
  return rows;
}
