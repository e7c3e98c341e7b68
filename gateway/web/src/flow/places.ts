import { isCollection, isNode } from "yaml";
import type { Schema } from "../api/client";
import type { Problem } from "./graph";
import { lineAt, parse } from "./parse";
import { isFields, type Path, valueAt } from "./values";

/** Reads a path with dots between its steps. Only the value tells a key that holds a dot, or is made of digits. */
function pathIn(value: unknown, steps: string[]): Path {
  if (steps.length === 0) return [];
  const keys = steps.map((_, i) => steps.slice(0, i + 1).join("."));
  const last = keys.findIndex((key) => isFields(value) && Object.hasOwn(value, key));
  const step = keys[last] ?? (/^\d+$/.test(steps[0]!) ? Number(steps[0]) : steps[0]!);
  return [step, ...pathIn(valueAt(value, [step]), steps.slice(Math.max(last, 0) + 1))];
}

/** Gives the faults of the file's main document their node and field. A fault in a published document has no place in this text. */
export function locate(text: string, filename: string, faults: Schema["flow.Fault"][]): Problem[] {
  const main = parse(text);
  const [first, next] = [lineAt(text, main, 0), main.end < text.length ? lineAt(text, main, main.source.length) : Infinity];
  return faults.map(({ message = "", line = 1, column = 1, filename: file, document, node, path }): Problem => {
    if (file && file !== filename) return { message: `${file}:${line}: ${message}` };
    if (!document || line < first || line >= next) return { message, line, column };
    const steps = pathIn(main.value, path ? path.split(".") : []);
    return { message, line, column, path: steps, node: steps[0] === "nodes" && steps.length > 1 ? (node ?? "") : undefined };
  });
}

/** The line of the file on which a node or sub-node starts. */
export function lineOf(text: string, path: Path): number | undefined {
  const main = parse(text);
  const node = isCollection(main.root) ? main.root.getIn(path, true) : undefined;
  return isNode(node) && node.range ? lineAt(text, main, node.range[0]) : undefined;
}
