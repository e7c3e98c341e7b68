import { parseDocument, type Scalar, visit } from "yaml";
import { spell, type StateKey } from "./references";

/** The scalar that the selection is in, or is parted from only by spaces. */
function scalarAround(text: string, start: number, end: number): Scalar | undefined {
  let found: Scalar | undefined;
  visit(parseDocument(text, { schema: "failsafe" }), {
    Scalar(role, node) {
      const [from = 0, to = 0] = node.range ?? [];
      const beside = (gap: string): boolean => /^ *$/.test(gap);
      if (role !== "key" && from < to && beside(text.slice(start, from)) && beside(text.slice(to, end))) found = node;
    },
  });
  return found;
}

/** Puts a key in place of the selection, in the syntax of the field's type. It returns the text and where the cursor goes. */
export function insertKey(text: string, start: number, end: number, key: StateKey, type: string): { text: string; cursor: number } {
  const put = (piece: string, from = start, to = end, back = 0): { text: string; cursor: number } => ({
    text: text.slice(0, from) + piece + text.slice(to),
    cursor: from + piece.length - back,
  });
  const spelt = spell(key, type, text.slice(0, start));
  if (type === "key") return put(spelt, 0, text.length);
  if (type !== "structured") return put(spelt);

  // In YAML a brace opens a mapping, so a reference needs quotes around it.
  const scalar = scalarAround(text, start, end);
  if (!scalar) return put((/(:|^\s*-)$/.test(text.slice(0, start).split("\n").at(-1)!) ? " " : "") + JSON.stringify(spelt));
  const [from, to] = scalar.range!;
  if (scalar.type === "PLAIN") {
    const after = text.slice(Math.max(end, from), to);
    return put(
      JSON.stringify(text.slice(from, start) + spelt + after),
      Math.min(from, start),
      Math.max(to, end),
      JSON.stringify(after).length - 1,
    );
  }
  if (scalar.type !== "QUOTE_DOUBLE" && scalar.type !== "QUOTE_SINGLE") return put(spelt);
  const inside = (at: number): number => Math.min(Math.max(at, from + 1), to - 1);
  const escaped = scalar.type === "QUOTE_DOUBLE" ? JSON.stringify(spelt).slice(1, -1) : spelt.replaceAll("'", "''");
  return put(escaped, inside(start), inside(end));
}
