import { parse, type Parsed } from "./parse";
import { type Splice, splicesFor } from "./splices";
import { type Path, same, valueAt, withValue } from "./values";

export type { Path };

/**
 * The value at a path, as the server reads it: with aliases and `<<` resolved, and `{input}`, `no` and `007` as text.
 * A number whose digits a double would change, such as 3.0, is a LosslessNumber. The value is shared: do not change it.
 */
export function getAt(text: string, path: Path): unknown {
  return valueAt(parse(text).value, path);
}

/** Why the document cannot be read, if it cannot. Every edit leaves such text as it is. */
export function syntaxError(text: string): string | undefined {
  return parse(text).error;
}

/** Sets the value at a path; undefined deletes it. Only what differs from the old value is rewritten. */
export function setAt(text: string, path: Path, value: unknown): string {
  return edit(text, (root) => withValue(root, path, value));
}

/** Any number of changes for the price of one. `change` returns a changed copy of the document's value; see `withValue`. */
export function edit(text: string, change: (root: unknown) => unknown): string {
  const parsed = parse(text);
  if (parsed.error) return text;
  const value = change(parsed.value) ?? null;
  if (same(value, parsed.value)) return text;
  // Text that does not read back as the value is never returned.
  for (const oneLine of [false, true]) {
    const edited = apply(text, parsed, splicesFor(parsed, value, oneLine));
    if (same(parse(edited).value, value)) return edited;
  }
  return text;
}

function apply(text: string, parsed: Parsed, splices: Splice[]): string {
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  let [inSource, inText] = [0, parsed.start];
  function advance(to: number): string {
    const from = inText;
    for (; inSource < to; inSource++) inText += text.startsWith("\r\n", inText) ? 2 : 1;
    return text.slice(from, inText);
  }
  let edited = text.slice(0, parsed.start);
  if (!parsed.root && /[^\r\n\uFEFF]$/.test(edited)) edited += newline;
  for (const splice of splices) {
    edited += advance(splice.start) + splice.text.replaceAll("\n", newline);
    advance(splice.end);
  }
  return edited + text.slice(inText);
}
