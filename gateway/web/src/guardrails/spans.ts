import type { Schema } from "../api/client";

export type Finding = Schema["guardrail.Finding"];

/** Cuts a text wherever a finding starts or ends. Findings count code points and may overlap. */
export function spans(text: string, findings: Finding[]): { text: string; findings: Finding[] }[] {
  const points = [...text];
  const placed = findings
    .filter(({ end }) => end !== undefined)
    .map((finding) => ({ finding, start: finding.start ?? 0, end: finding.end! }));
  const starting = Map.groupBy(placed, ({ start }) => start);
  const cuts = [...new Set([0, points.length, ...placed.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  let open: typeof placed = [];
  return cuts.slice(0, -1).map((from, index) => {
    open = [...open, ...(starting.get(from) ?? [])].filter(({ end }) => end > from);
    return { text: points.slice(from, cuts[index + 1]).join(""), findings: open.map(({ finding }) => finding) };
  });
}
