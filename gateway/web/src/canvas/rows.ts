const rowHeight = 256;
const mostRows = 32;

function rowsOf(top: number, bottom: number): number[] | undefined {
  const [first, last] = [Math.floor(top / rowHeight), Math.floor(bottom / rowHeight)];
  return last - first < mostRows ? Array.from({ length: last - first + 1 }, (_, i) => first + i) : undefined;
}

/** Things by how far down they lie, so that a tall flow need not be searched whole for each node and edge. */
export class Rows<T> {
  private readonly all: T[] = [];
  private readonly byRow = new Map<number, number[]>();
  /** Those that would be in too many rows. */
  private readonly tall: number[] = [];

  add(item: T, top: number, bottom: number): void {
    const index = this.all.push(item) - 1;
    const rows = rowsOf(top, bottom);
    if (!rows) this.tall.push(index);
    for (const row of rows ?? []) {
      if (!this.byRow.has(row)) this.byRow.set(row, []);
      this.byRow.get(row)!.push(index);
    }
  }

  /** All that reach between two heights, and perhaps others, in the order in which they were added. */
  near(top: number, bottom: number): T[] {
    const found = rowsOf(Math.min(top, bottom), Math.max(top, bottom))?.flatMap((row) => this.byRow.get(row) ?? []);
    return found ? [...new Set([...found, ...this.tall])].sort((a, b) => a - b).map((index) => this.all[index]!) : this.all;
  }
}
