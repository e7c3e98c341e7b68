import { useQuery } from "@tanstack/react-query";
import { api, data } from "../api/client";

/** Every page of a list, since the API has no search. */
async function all<Page extends { next_page_token?: string }>(
  load: (query: { page_size: number; page_token?: string }) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  do pages.push(await load({ page_size: 1000, page_token: pages.at(-1)?.next_page_token }));
  while (pages.at(-1)?.next_page_token);
  return pages;
}

export function useFlows() {
  return useQuery({
    queryKey: ["flows", "all"],
    queryFn: async () => (await all((query) => data(api.GET("/v1/flows", { params: { query } })))).flatMap(({ flows }) => flows ?? []),
  });
}

export function useTriggers() {
  return useQuery({
    queryKey: ["triggers", "all"],
    queryFn: async () =>
      (await all((query) => data(api.GET("/v1/triggers", { params: { query } })))).flatMap(({ triggers }) => triggers ?? []),
  });
}

/** Whether a reference, such as `triage@prod`, is to this flow. */
export function refersTo(reference: string | undefined, name: string | undefined): boolean {
  return reference?.split("@")[0] === name;
}
