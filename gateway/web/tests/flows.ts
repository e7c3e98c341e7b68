import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

const root = join(import.meta.dirname, "../../..");

function filesIn(folder: string): { name: string; text: string }[] {
  const names = readdirSync(join(root, folder)).filter((name) => name.endsWith(".yaml"));
  return names.map((name) => ({ name: `${folder}/${name}`, text: readFileSync(join(root, folder, name), "utf8") }));
}

/** Every example, and the flow of every conformance case, those that are meant to be invalid too. */
export function exampleFlows(): { name: string; text: string }[] {
  const cases = filesIn("e2e/testdata/conformance").flatMap((file) =>
    (parse(file.text) as { name: string; flow: string }[]).map(({ name, flow }) => ({ name: `${file.name}: ${name}`, text: flow })),
  );
  return [...filesIn("examples"), ...cases];
}

/** Returns a function that picks from a list, the same way for the same seed. */
export function seeded(seed: number): <T>(choices: T[]) => T {
  return (choices) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((seed / 2 ** 32) * choices.length)]!;
  };
}

/** A valid flow of this many nodes, a multiple of four: conditions whose two branches join again. */
export function largeFlow(count: number): string {
  const nodes = ["{name: Start, start: {}}", "{name: First, transform: {}}", "{name: Join 0, transform: {}}"];
  const edges = ["{from: Start, to: First}", "{from: First, to: Join 0}"];
  for (let i = 1; i < count / 4; i++) {
    nodes.push(
      `{name: Check ${i}, condition: {operator: contains, value: word ${i}}}`,
      `{name: Yes ${i}, transform: {template: "yes {{ input }}"}}`,
      `{name: No ${i}, transform: {template: "no {{ input }}"}}`,
      `{name: Join ${i}, merge: {}}`,
    );
    edges.push(
      `{from: Join ${i - 1}, to: Check ${i}}`,
      `{from: Check ${i}, port: true, to: Yes ${i}}`,
      `{from: Check ${i}, port: false, to: No ${i}}`,
      `{from: Yes ${i}, to: Join ${i}}`,
      `{from: No ${i}, to: Join ${i}}`,
    );
  }
  nodes.push("{name: Done, output: {}}");
  edges.push(`{from: Join ${count / 4 - 1}, to: Done}`);
  return `name: large\nnodes:\n  - ${nodes.join("\n  - ")}\nedges:\n  - ${edges.join("\n  - ")}\n`;
}
