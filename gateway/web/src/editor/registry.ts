import { type Definition, published } from "../api/definitions";

/** By KIND/NAME, the revisions that a text was made from. */
export type Bases = Record<string, { revision: number; source: string }>;

export function basesOf(...definitions: Definition[]): Bases {
  return Object.fromEntries(definitions.map(({ kind, name, revision = 0, source = "" }) => [`${kind}/${name}`, { revision, source }]));
}

export function flowPath(name: string): string {
  return `/flows/${encodeURIComponent(name)}`;
}

export function currentQuery(name: string) {
  return { queryKey: ["flows", "current", name], queryFn: () => published("flow", name) };
}
