/** Lines `from` up to `to` of the earlier text became `lines`. */
export interface Change {
  from: number;
  to: number;
  lines: string[];
}

// Texts further apart than this count as one change, which bounds time and memory.
const mostEdits = 2000;

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
}

/** The pairs of lines that both lists keep, in order, by Myers' shortest edit script. */
function kept(a: string[], b: string[]): [number, number][] {
  // reach[d][i] is how far into a one gets with d edits, i of which are deletions.
  const reach: number[][] = [];
  const deletes = (d: number, i: number): boolean => i === d || (i > 0 && reach[d - 1]![i - 1]! >= reach[d - 1]![i]!);
  const start = (d: number, i: number): number => (d === 0 ? 0 : deletes(d, i) ? reach[d - 1]![i - 1]! + 1 : reach[d - 1]![i]!);
  const trace = (edits: number, deletions: number): [number, number][] => {
    const pairs: [number, number][] = [];
    for (let d = edits, i = deletions; d >= 0; d--) {
      for (let x = reach[d]![i]! - 1; x >= start(d, i); x--) pairs.push([x, x - (2 * i - d)]);
      if (deletes(d, i)) i--;
    }
    return pairs.reverse();
  };
  for (let d = 0; d <= mostEdits; d++) {
    reach.push([]);
    for (let i = 0; i <= d; i++) {
      const shift = 2 * i - d;
      let x = start(d, i);
      while (x < a.length && a[x] === b[x - shift]) x++;
      reach[d]!.push(x);
      if (x >= a.length && x - shift >= b.length) return trace(d, i);
    }
  }
  return [];
}

export function changes(before: string[], after: string[]): Change[] {
  const found: Change[] = [];
  let [from, next] = [0, 0];
  for (const [x, y] of [...kept(before, after), [before.length, after.length] as const]) {
    if (x > from || y > next) found.push({ from, to: x, lines: after.slice(next, y) });
    [from, next] = [x + 1, y + 1];
  }
  return found;
}
