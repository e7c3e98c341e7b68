import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, data } from "../api/client";
import { ended, type Run, type Step, type Usage } from "./model";

/** A step with its values, which events leave out. It is read again whenever the step changes. */
export function useStep(id: string, step: Step | undefined): UseQueryResult<Step> {
  return useQuery({
    queryKey: ["run", id, "step", step?.id, step?.state, step?.attempts],
    queryFn: async ({ signal }) => {
      const { steps } = await data(api.GET("/v1/runs/{id}/steps", { params: { path: { id }, query: { step: step?.id } }, signal }));
      return steps?.[0] ?? {};
    },
    enabled: step !== undefined,
    staleTime: Infinity,
    // Values may be large.
    gcTime: 10_000,
    structuralSharing: false,
    placeholderData: (earlier) => (earlier?.id === step?.id ? earlier : undefined),
  });
}

async function readUsage(id: string, signal: AbortSignal): Promise<Map<string, Usage>> {
  const usage = new Map<string, Usage>();
  let page_token: string | undefined;
  do {
    const query = { omit_values: true, page_size: 1000, page_token };
    const page = await data(api.GET("/v1/runs/{id}/steps", { params: { path: { id }, query }, signal }));
    for (const step of page.steps ?? []) if (step.id && step.usage) usage.set(step.id, step.usage);
    page_token = page.next_page_token;
  } while (page_token);
  return usage;
}

/** What each step's own calls used. While a run works, this is kept up only for as long as its steps fit on one page. */
export function useUsage(run: Run, steps: number): UseQueryResult<Map<string, Usage>> {
  const working = !ended(run.state) && run.state !== "WAITING";
  return useQuery({
    queryKey: ["run", run.id, "usage", run.state, run.usage],
    queryFn: ({ signal }) => readUsage(run.id ?? "", signal),
    enabled: working ? steps > 0 && steps <= 1000 : Boolean(run.usage?.total_tokens || run.usage?.cost),
    refetchInterval: working && 2000,
    staleTime: Infinity,
    placeholderData: keepPreviousData,
  });
}
