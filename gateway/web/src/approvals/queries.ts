import { queryOptions } from "@tanstack/react-query";
import { api, data, type Schema } from "../api/client";

export type Approval = Schema["executor.Approval"];

export const refreshEvery = 3000;

/** One approval, read again for as long as it is pending. */
export function approvalQuery(id: string) {
  return queryOptions({
    queryKey: ["approval", id],
    queryFn: () => data(api.GET("/v1/approvals/{id}", { params: { path: { id } } })),
    refetchInterval: ({ state }) => (state.data?.state === "PENDING" ? refreshEvery : false),
    staleTime: ({ state }) => (state.data?.state === "PENDING" ? 0 : Infinity),
  });
}
