import { api, ApiError, data, type Schema } from "../api/client";

export type Definition = Schema["registry.Definition"];

/** By KIND/NAME, the revisions that a text was made from. */
export type Bases = Record<string, { revision: number; source: string }>;

export function basesOf(...definitions: Definition[]): Bases {
  return Object.fromEntries(definitions.map(({ kind, name, revision = 0, source = "" }) => [`${kind}/${name}`, { revision, source }]));
}

/** A published definition, or null if there is none. */
export async function published(kind: string, name: string): Promise<Definition | null> {
  return data(api.GET("/v1/definitions/{kind}/{name}", { params: { path: { kind, name } } })).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/** Whether a write was refused because someone else came first. */
export function overtaken(error: unknown): boolean {
  return error instanceof ApiError && error.reason === "ETAG_MISMATCH";
}

export function flowPath(name: string): string {
  return `/flows/${encodeURIComponent(name)}`;
}

export function currentQuery(name: string) {
  return { queryKey: ["flows", "current", name], queryFn: () => published("flow", name) };
}
