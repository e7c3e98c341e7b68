import { type Change, changes, linesOf } from "../ui/lines";

function apply(base: string[], from: number, to: number, edits: Change[]): string[] {
  const parts: string[][] = [];
  for (const edit of edits) {
    parts.push(base.slice(from, edit.from), edit.lines);
    from = edit.to;
  }
  return [...parts, base.slice(from, to)].flat();
}

/** Joins two edits of one text. Where both changed the same lines, it keeps both between markers, and counts a clash. */
export function merge(original: string, mine: string, theirs: string): { text: string; clashes: number } {
  const base = linesOf(original);
  const edits = [mine, theirs]
    .flatMap((text, side) => changes(base, linesOf(text)).map((change) => ({ ...change, side })))
    .sort((a, b) => a.from - b.from || a.to - b.to);
  const groups: { from: number; to: number; edits: typeof edits }[] = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && (edit.from < last.to || edit.from === last.from)) {
      last.edits.push(edit);
      last.to = Math.max(last.to, edit.to);
    } else groups.push({ from: edit.from, to: edit.to, edits: [edit] });
  }
  let clashes = 0;
  const joined = groups.map(({ from, to, edits }): Change => {
    if (edits.length === 1) return edits[0]!;
    const version = (side: number): string[] =>
      apply(
        base,
        from,
        to,
        edits.filter((edit) => edit.side === side),
      );
    const [a, b] = [version(0), version(1)];
    if (a.length === b.length && a.every((line, i) => line === b[i])) return { from, to, lines: a };
    clashes++;
    return { from, to, lines: ["<<<<<<< yours", ...a, "=======", ...b, ">>>>>>> theirs"] };
  });
  return { text: apply(base, 0, base.length, joined).join("\n") + "\n", clashes };
}

/** The line of the first marker that `merge` left, or 0. Inside a block of text, the server would take it for text. */
export function clashLine(text: string): number {
  return linesOf(text).findIndex((line) => line === "<<<<<<< yours" || line === ">>>>>>> theirs") + 1;
}
