import { isMap, isScalar, isSeq, type ParsedNode } from "yaml";
import { alignList, alignMap, type Step } from "./align";
import { type Collection, endOf, entriesIn, type Entry, isBlock, isEmpty, lineEnd, lineStart, ownIndent } from "./entries";
import type { Parsed } from "./parse";
import { type Fields, isFields, same } from "./values";
import { block, inline, key, quoted, toYaml } from "./write";

export type Splice = { start: number; end: number; text: string };

/** How the entries of one collection are written. */
type Style = { flow: boolean; list: boolean; indent: string };

function isJson(source: string): boolean {
  try {
    JSON.parse(source);
    return true;
  } catch {
    return false;
  }
}

/** The smallest changes to a document's source that give it a new value, in order. With `oneLine`, no new value spans lines. */
export function splicesFor({ source, root, values, aliases }: Parsed, value: unknown, oneLine: boolean): Splice[] {
  const json = isJson(source);
  const splices: Splice[] = [];
  const splice = (start: number, end: number, text: string): unknown => splices.push({ start, end, text });
  const valueOf = (node: ParsedNode | null): unknown => (node ? values.get(node) : null);

  function written(value: unknown, { flow, list, indent }: Style): string {
    return flow || oneLine ? ` ${inline(value, json)}` : block(value, indent, list);
  }

  function replace({ start, mark, end, node }: Entry, value: unknown, style: Style): void {
    const keepQuotes = isScalar(node) && node.type === "QUOTE_DOUBLE" && typeof value === "string" && !value.includes("\n");
    const text = keepQuotes ? ` ${quoted(value)}` : written(value, style);
    if (node && !isEmpty(node) && !isBlock(node) && !node.tag && !text.includes("\n")) splice(node.range[0], end, text.slice(1));
    else if (mark === undefined) splice(style.list ? start : end, end, style.list ? text.slice(1) : `:${text}`);
    else if (style.flow) splice(mark, end, text);
    else {
      // A comment on the entry's line stays on it, where a block of text cannot swallow it.
      const stop = lineEnd(source, end);
      const comment = isBlock(node) ? /^[ |>+\-\d]*?( +#.*)/.exec(source.slice(mark, stop))?.[1] : source.slice(end, stop);
      splice(
        mark,
        stop,
        text.replace(/$/m, () => comment ?? ""),
      );
    }
  }

  function insert(step: Step, style: Style, previous: Entry | undefined, first: Entry): void {
    const head = step.key === undefined ? (style.flow ? "" : "-") : `${key(step.key, json)}:`;
    const text = (head + written(step.value, style)).trimStart();
    const indent = style.flow ? ownIndent(source, (previous ?? first).start) : style.indent;
    const gap = (style.flow ? "," : "") + (indent === undefined ? " " : `\n${indent}`);
    const at = !previous ? first.start : style.flow ? previous.end : lineEnd(source, previous.end);
    splice(at, at, previous ? gap + text : text + gap);
  }

  function remove(entries: Entry[], kept: Set<Entry | undefined>, style: Style): void {
    const firstKept = entries.findIndex((entry) => kept.has(entry));
    const commented = style.flow && entries.some((entry, i) => source.slice(entry.end, entries[i + 1]?.start ?? entry.end).includes("#"));
    for (const [i, entry] of entries.entries()) {
      if (kept.has(entry)) continue;
      const { start, end } = entry;
      if (commented) splice(start, end + (/^\s*,/.exec(source.slice(end))?.[0].length ?? 0), "");
      else if (style.flow && i < firstKept) splice(start, (entries[i + 1] as Entry).start, "");
      else if (style.flow) splice((entries[i - 1] as Entry).end, end, "");
      else if (i > firstKept) splice(lineStart(source, start) - 1, lineEnd(source, end), "");
      // The first entry may share its line with a dash, so what follows moves up into its place.
      else splice(start, lineEnd(source, end) + source.slice(lineEnd(source, end)).search(/\S/), "");
    }
  }

  function stepsFor(node: Collection, entries: Entry[], value: unknown): Step[] {
    if (isSeq(node)) return Array.isArray(value) ? alignList(entries, valueOf(node) as unknown[], value) : [];
    const bare = node.flow && source[node.range[0]] !== "{";
    if (bare || !isFields(value) || !isFields(valueOf(node))) return [];
    return alignMap(entries, value, (merge) => [valueOf(merge.node)].flat() as Fields[]);
  }

  /** Changes a collection entry by entry. It reports false if none of them would stay. */
  function patch(node: ParsedNode | null, value: unknown): boolean {
    if (!isMap(node) && !isSeq(node)) return false;
    const entries = entriesIn(node, source);
    const steps = stepsFor(node, entries, value);
    const first = steps.find((step) => step.entry)?.entry;
    if (!first) return false;
    const indent = node.flow ? "" : " ".repeat(first.start - lineStart(source, first.start));
    const style = { flow: Boolean(node.flow), list: isSeq(node), indent };
    let previous: Entry | undefined;
    for (const step of steps) {
      const { entry } = step;
      if (!entry) insert(step, style, previous, first);
      else if (!entry.merge && !same(valueOf(entry.node), step.value) && !patch(entry.node, step.value)) replace(entry, step.value, style);
      previous = entry ?? previous;
    }
    remove(entries, new Set(steps.map((step) => step.entry)), style);
    return true;
  }

  if (!root) splice(source.length, source.length, toYaml(value));
  else if (!patch(root, value)) splice(root.range[0], endOf(root, source), json ? inline(value, true) : toYaml(value).trimEnd());

  // An alias of something that changes is written out, so that it keeps its value.
  const edits = [...splices];
  for (const [alias, target] of aliases) {
    const [start, end] = alias.range;
    if (edits.some((edit) => edit.start <= start && end <= edit.end)) continue;
    const last = isBlock(target) ? lineEnd(source, endOf(target, source)) : target.range[1] - 1;
    if (edits.some((edit) => edit.start <= last && edit.end >= target.range[0])) splice(start, end, inline(valueOf(alias)));
  }
  return splices.sort((a, b) => a.start - b.start || a.end - b.end);
}
