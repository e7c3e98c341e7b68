import { type CST, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { isMerge } from "./parse";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Where one entry of a mapping or list stands in the source. */
export type Entry = {
  start: number;
  /** Just after its colon or dash, if it has one. */
  mark?: number;
  /** The end of its last value, before any comment. */
  end: number;
  key?: string;
  merge?: boolean;
  node: ParsedNode | null;
};

export function isEmpty(node: ParsedNode): boolean {
  return node.range[0] === node.range[1];
}

export function isBlock(node: ParsedNode | null): boolean {
  return isScalar(node) ? node.srcToken?.type === "block-scalar" : (isMap(node) || isSeq(node)) && !node.flow;
}

export function endOf(node: ParsedNode, source: string): number {
  const [start, end] = node.range;
  if (!isBlock(node)) return end;
  if (!isScalar(node)) return entriesIn(node as Collection, source).at(-1)?.end ?? end;
  const text = source.slice(start, end);
  return start + text.replace(/^[|>]\d?\+/.test(text) ? /\n$/ : /(\n *)+$/, "").length;
}

const openers = ["seq-item-ind", "explicit-key-ind", "anchor", "tag"];

function entry(item: CST.CollectionItem | undefined, first: ParsedNode, node: ParsedNode | null, source: string): Entry {
  const tokens = [...(item?.start ?? []), ...(item?.sep ?? [])];
  const sign = tokens.find(({ type }) => type === "seq-item-ind" || type === "map-value-ind");
  const mark = sign && sign.offset + 1;
  const start = item?.start.find(({ type }) => openers.includes(type))?.offset ?? first.range[0];
  return { start, mark, node, end: node && !isEmpty(node) ? endOf(node, source) : (mark ?? first.range[1]) };
}

export function entriesIn(collection: Collection, source: string): Entry[] {
  if (isMap(collection)) {
    return collection.items.map((pair) => ({
      ...entry(pair.srcToken, pair.key, pair.value, source),
      key: isScalar(pair.key) ? pair.key.source : "",
      merge: isMerge(pair.key),
    }));
  }
  const tokens = (collection.srcToken as CST.BlockSequence).items as CST.CollectionItem[];
  if (collection.flow) return collection.items.map((node, i) => ({ ...entry(tokens[i], node, node, source), mark: undefined }));
  const dashed = tokens.filter((item) => item.start.some(({ type }) => type === "seq-item-ind"));
  return collection.items.map((node, i) => entry(dashed[i], node, node, source));
}

export function lineStart(source: string, offset: number): number {
  return offset === 0 ? 0 : source.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEnd(source: string, offset: number): number {
  const end = source.indexOf("\n", offset);
  return end < 0 ? source.length : end;
}

/** The space before an offset, if nothing else stands there on its line. */
export function ownIndent(source: string, offset: number): string | undefined {
  let start = offset;
  while (source[start - 1] === " " || source[start - 1] === "\t") start--;
  return source[start - 1] === "\n" ? source.slice(start, offset) : undefined;
}
