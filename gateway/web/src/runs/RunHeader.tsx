import { useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client";
import { useMay } from "../api/queries";
import { Confirm } from "../ui/Confirm";
import { Failure } from "../ui/States";
import { Time } from "../ui/Time";
import { CancelButton, useCancel } from "./CancelButton";
import { ended, type Run, took, type Usage } from "./model";
import { Spent, StateBadge } from "./Status";

function DeleteDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const client = useQueryClient();
  async function remove(): Promise<void> {
    await api.DELETE("/v1/runs/{id}", { params: { path: { id } } });
    client.removeQueries({ queryKey: ["runs"] });
    navigate("/runs", { replace: true });
  }
  return (
    <Confirm title="Delete this run?" action="Delete" onConfirm={remove} onClose={onClose}>
      Its trace, its approvals and the files that only it holds go too. This cannot be undone.
    </Confirm>
  );
}

export function RunHeader({ run, usage }: { run: Run; usage: Usage | undefined }): ReactNode {
  const { id = "", flow = "" } = run;
  const cancel = useCancel(id);
  const mayChange = useMay("editor");
  const [deleting, setDeleting] = useState(false);
  return (
    <header className="run-header">
      <title>{`Run of ${flow} · Headrace`}</title>
      <div className="row">
        <Link to="/runs">Runs</Link>
        <span className="muted">/</span>
        <h1 className="run-clip">{flow}</h1>
        <span role="status">
          <StateBadge state={run.state} />
        </span>
        <div className="row grow muted small run-meta">
          {run.revision ? <Link to={`/flows/${encodeURIComponent(flow)}`}>Revision {run.revision}</Link> : <span>Unpublished</span>}
          <Time at={run.create_time} />
          {run.end_time && <span>{took(run)}</span>}
          <Spent usage={usage} />
        </div>
        {mayChange && !ended(run.state) && <CancelButton cancel={cancel} />}
        {mayChange && ended(run.state) && (
          <button className="icon" aria-label="Delete run" title="Delete run" onClick={() => setDeleting(true)}>
            <Trash2 size={16} />
          </button>
        )}
      </div>
      <Failure error={cancel.error} />
      {deleting && <DeleteDialog id={id} onClose={() => setDeleting(false)} />}
    </header>
  );
}
