import { type Definition, published } from "../api/definitions";
import { type Part, partsOf } from "../flow/file";
import type { Bases } from "./registry";

/** What publishing would do to one document of the file. */
export interface Step {
  part: Part;
  current: Definition | null;
  base: Bases[string] | undefined;
  /** A conflict would replace a text that this author has not worked from. */
  effect: "new" | "unchanged" | "changed" | "conflict";
}

function stepOf(part: Part, current: Definition | null, bases: Bases): Step {
  const base = bases[part.id];
  const effect = !current ? "new" : current.source === part.source ? "unchanged" : current.source === base?.source ? "changed" : "conflict";
  return { part, current, base, effect };
}

export async function plan(text: string, bases: Bases): Promise<Step[]> {
  return Promise.all(partsOf(text).map(async (part) => stepOf(part, await published(part.kind, part.name), bases)));
}

/** Has the server refuse the publish if anything changed after the plan was shown. */
export function etagsOf(steps: Step[]): Record<string, string> {
  return Object.fromEntries(steps.map(({ part, current }) => [part.id, current?.etag ?? ""]));
}
