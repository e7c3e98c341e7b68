import { expect, test } from "vitest";
import { changes } from "../ui/lines";
import { clashLine, merge } from "./merge";

function random(seed: number): (below: number) => number {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

function longestCommon(a: string[], b: string[]): number {
  let row = new Array<number>(b.length + 1).fill(0);
  for (const line of a) row = b.reduce((next, other, j) => [...next, line === other ? row[j]! + 1 : Math.max(row[j + 1]!, next[j]!)], [0]);
  return row.at(-1)!;
}

test("changes turn one text into the other, and keep as many lines as can be kept", () => {
  const next = random(1);
  const lines = (): string[] => Array.from({ length: next(12) }, () => "abcd"[next(4)]!);
  for (let i = 0; i < 2000; i++) {
    const [before, after] = [lines(), lines()];
    const found = changes(before, after);
    expect(found.reduceRight((text, { from, to, lines }) => text.toSpliced(from, to - from, ...lines), before)).toEqual(after);
    expect(found.reduce((kept, { from, to }) => kept - (to - from), before.length)).toBe(longestCommon(before, after));
  }
});

test("a merge loses no line that either side wrote, and has markers exactly when it counts a clash", () => {
  const next = random(2);
  const base = [..."abcdefgh"];
  const edit = (side: string): string[] => base.flatMap((line) => [[], [side + line], [line, side + line]][next(12)] ?? [line]);
  const text = (lines: string[]): string => lines.join("\n") + "\n";
  for (let i = 0; i < 2000; i++) {
    const [mine, theirs] = [edit("my "), edit("their ")];
    const merged = merge(text(base), text(mine), text(theirs));
    const wanted = [...mine, ...theirs].filter((line) => !base.includes(line) || (mine.includes(line) && theirs.includes(line)));
    expect(merged.text.split("\n")).toEqual(expect.arrayContaining(wanted));
    if (!merged.clashes) expect(new Set(merged.text.trim().split("\n"))).toEqual(new Set(wanted));
    expect(clashLine(merged.text) > 0).toBe(merged.clashes > 0);
    expect(merge(text(base), text(mine), text(mine))).toEqual({ text: text(mine), clashes: 0 });
  }
});
