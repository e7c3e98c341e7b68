import { QueryClient, useInfiniteQuery, useQuery, useSuspenseQuery } from "@tanstack/react-query";
import { api, ApiError, data, type Schema } from "./client";
import { onKeyChange } from "./key";

export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: (failures, error) => failures < 2 && error instanceof ApiError && [0, 429, 503].includes(error.status) },
  },
});

// What one key has read is never shown to the next.
onKeyChange(() => queries.clear());

export const meQuery = { queryKey: ["me"], queryFn: () => data(api.GET("/v1/me")), staleTime: 60_000 };

/** Who is signed in. The shell has loaded this before it shows a page. */
export function useMe(): Schema["registry.Me"] {
  return useSuspenseQuery(meQuery).data;
}

export type Role = "admin" | "editor" | "approver" | "viewer" | "caller";

/** Whether the key has one of the roles. It only hides what would be refused; the server decides. */
export function useMay(...roles: Role[]): boolean {
  const { role } = useMe();
  return role === "admin" || roles.includes(role as Role);
}

export function useCatalog() {
  return useQuery({ queryKey: ["catalog"], queryFn: () => data(api.GET("/v1/catalog")), staleTime: Infinity });
}

/** A paged list. `items` joins the pages that are loaded; `More` loads the next. */
export function usePages<Page extends { next_page_token?: string }, Item>(
  key: unknown[],
  load: (pageToken: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
  refetchInterval?: number,
) {
  const query = useInfiniteQuery({
    queryKey: key,
    queryFn: ({ pageParam }) => load(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_page_token || undefined,
    refetchInterval,
  });
  return { query, items: query.data?.pages.flatMap((page) => itemsOf(page) ?? []) ?? [] };
}
