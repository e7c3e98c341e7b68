import { api, ApiError, data, type Schema } from "./client";

export type Definition = Schema["registry.Definition"];

/** Every item of a short paged list. */
export async function everyPage<Page extends { next_page_token?: string }, Item>(
  load: (query: { page_size: number; page_token?: string }) => Promise<{ data?: Page }>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let page_token: string | undefined;
  do {
    const page = await data(load({ page_size: 1000, page_token }));
    items.push(...(itemsOf(page) ?? []));
    page_token = page.next_page_token;
  } while (page_token);
  return items;
}

export function definitionsOf(kind: string): Promise<Definition[]> {
  return everyPage(
    (query) => api.GET("/v1/definitions/{kind}", { params: { path: { kind }, query } }),
    (page) => page.definitions,
  );
}

/** Refused if the definition has changed since it was listed. */
export function deleteDefinition({ kind = "", name = "", etag }: Definition): Promise<unknown> {
  return api.DELETE("/v1/definitions/{kind}/{name}", { params: { path: { kind, name }, query: { etag } } });
}

export function loadDefinition(kind: string, name: string): Promise<Definition> {
  return data(api.GET("/v1/definitions/{kind}/{name}", { params: { path: { kind, name } } }));
}

/** A published definition, or null if there is none. */
export async function published(kind: string, name: string): Promise<Definition | null> {
  return loadDefinition(kind, name).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/** Whether a write was refused because someone else came first. */
export function overtaken(error: unknown): boolean {
  return error instanceof ApiError && error.reason === "ETAG_MISMATCH";
}
