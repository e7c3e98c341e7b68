import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { parse } from "yaml";
import { api, data, type Schema } from "../api/client";
import { isObject } from "../schemaform/schema";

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

/** The fields of a definition's document, which lists leave out. */
export function useFields({ kind = "", name = "", etag }: Definition): UseQueryResult<Record<string, unknown>> {
  return useQuery({
    queryKey: ["fields of definition", kind, name, etag],
    staleTime: Infinity,
    queryFn: async () => {
      const { source = "" } = await data(api.GET("/v1/definitions/{kind}/{name}", { params: { path: { kind, name } } }));
      const fields: unknown = parse(source, { merge: true });
      return isObject(fields) ? fields : {};
    },
  });
}
