import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { api, data } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/States";
import { type Run, runPath } from "./model";

export function ForkDialog({ run, step, onClose }: { run: Run; step: string; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [current, setCurrent] = useState(false);
  const fork = useMutation({
    networkMode: "always",
    mutationFn: () =>
      data(
        api.POST("/v1/runs/{id}:fork", { params: { path: { id: run.id ?? "" } }, body: { step, flow: current ? run.flow : undefined } }),
      ),
    onSuccess: ({ id }) => navigate(runPath(id)),
  });
  return (
    <Dialog title="Fork the run" onClose={onClose}>
      <p className="run-message">
        A new run keeps the steps that finished, and runs <code>{step}</code> and all that follows it again. Their calls are real.
      </p>
      <div className="stack" role="radiogroup" aria-label="Revision">
        <label className="row">
          <input type="radio" name="revision" checked={!current} onChange={() => setCurrent(false)} />
          {run.revision ? `The same revision, ${run.revision}` : "The same unpublished text"}
        </label>
        <label className="row">
          <input type="radio" name="revision" checked={current} onChange={() => setCurrent(true)} />
          The current revision of {run.flow}
        </label>
      </div>
      <Failure error={fork.error} />
      <div className="row end">
        <button onClick={onClose}>Cancel</button>
        <button className="primary" disabled={fork.isPending} onClick={() => fork.mutate()}>
          Fork
        </button>
      </div>
    </Dialog>
  );
}
