import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { api, data } from "../api/client";
import type { Run } from "./model";

type Cancel = UseMutationResult<Run, Error, void>;

export function useCancel(id: string): Cancel {
  return useMutation({
    networkMode: "always",
    mutationFn: () => data(api.POST("/v1/runs/{id}:cancel", { params: { path: { id } }, body: {} })),
  });
}

export function CancelButton({ cancel }: { cancel: Cancel }): ReactNode {
  return (
    <button type="button" disabled={cancel.isPending} onClick={() => cancel.mutate()}>
      <Square size={12} aria-hidden />
      Cancel run
    </button>
  );
}
