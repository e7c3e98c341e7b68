import { isMap, isNode, isScalar, isSeq } from "yaml";
import type { Schema } from "../api/client";
import type { Path } from "../flow/document";
import type { Problem } from "../flow/graph";
import { field, mainOf, type Part, partsOf } from "./file";

function holds(node: unknown, offset: number): boolean {
  return isNode(node) && !!node.range && node.range[0] <= offset && offset < Math.max(node.range[1], node.range[0] + 1);
}

function pathAt(node: unknown, offset: number): Path {
  if (isSeq(node)) {
    const index = node.items.findLastIndex((item) => holds(item, offset));
    return index < 0 ? [] : [index, ...pathAt(node.items[index], offset)];
  }
  if (!isMap(node)) return [];
  const pair = node.items.findLast(({ key, value }) => holds(key, offset) || holds(value, offset));
  return pair && isScalar(pair.key) ? [String(pair.key.value), ...pathAt(pair.value, offset)] : [];
}

function pathOf({ document, lines, skipped, source }: Part, line: number, column: number): Path | undefined {
  const start = lines.lineStarts[line - skipped - 1];
  if (start === undefined || start >= source.length || document.errors.length) return undefined;
  const before = [...source.slice(start, start + 2 * column)].slice(0, column - 1).join("");
  return pathAt(document.contents, start + before.length);
}

/** Gives each fault the node and the field that it is about. A fault in a published document has no place in this text. */
export function locate(text: string, filename: string, faults: Schema["flow.Fault"][]): Problem[] {
  const main = faults.length ? mainOf(partsOf(text)) : undefined;
  return faults.map(({ message = "", line = 1, column = 1, filename: file }): Problem => {
    if (file && file !== filename) return { message: `${file}:${line}: ${message}` };
    const path = main && pathOf(main, line, column);
    const [list, index] = path ?? [];
    const node = main && list === "nodes" && index !== undefined ? field(main.document, list, index, "name") : undefined;
    return { message, line, column, path, node };
  });
}

/** The line of the file on which a node or sub-node starts. */
export function lineOf(text: string, path: Path): number | undefined {
  const main = mainOf(partsOf(text));
  const node = main?.document.getIn(path, true);
  return main && isNode(node) && node.range ? main.skipped + main.lines.linePos(node.range[0]).line : undefined;
}
