import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { api, data } from "../api/client";
import { Page } from "../ui/Page";
import { Failure, Loading } from "../ui/States";
import { PendingApprovals } from "./Approvals";
import { ForkDialog } from "./ForkDialog";
import { ended, type Run } from "./model";
import { Overview } from "./Overview";
import "./page.css";
import { Pictures } from "./Pictures";
import { useUsage } from "./queries";
import { RunHeader } from "./RunHeader";
import { Connection } from "./Status";
import { StepPanel } from "./StepPanel";
import { Timeline } from "./Timeline";
import { buildTree } from "./tree";
import { type Live, useProgress } from "./useProgress";

function Trace({ run, live }: { run: Run; live: Live }): ReactNode {
  const [params, setParams] = useSearchParams();
  const [forking, setForking] = useState(false);
  // A failed run opens on its failed step, and an empty `step` asks for the run as a whole.
  const selected = params.get("step") ?? (run.state === "FAILED" ? run.error?.step : "") ?? "";
  const select = (step: string): void => setParams({ step }, { replace: true });

  const usage = useUsage(run, live.steps.size);
  const tree = useMemo(() => buildTree(live.steps, usage.data), [live.steps, usage.data]);
  const row = tree.byId.get(selected);
  const used = [...(usage.data?.values() ?? [])];
  const sum = (key: "input_tokens" | "output_tokens"): number => used.reduce((total, part) => total + (part[key] ?? 0), 0);
  const soFar = {
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    total_tokens: tree.root.tokens,
    cost: tree.root.cost,
  };
  return (
    <div className="run-page">
      <RunHeader run={run} usage={run.state === "RUNNING" ? soFar : run.usage} />
      <div className="run-trace">
        <Pictures id={run.id ?? ""} progress={live} selected={selected} onSelect={select} />
        <Timeline tree={tree} steps={live.steps.size} run={run} selected={selected} onSelect={select} />
      </div>
      <aside className="stack run-side" aria-label="Details">
        <Connection live={live} />
        {!live.reconnecting && <Failure error={usage.error} retry={usage.refetch} />}
        {!ended(run.state) && <PendingApprovals approvals={live.approvals} />}
        {row?.step ? (
          <StepPanel
            key={selected}
            run={run}
            step={row.step}
            row={row}
            usage={usage.data?.get(selected)}
            retries={live.retries.get(selected)}
            onFork={() => setForking(true)}
            onClose={() => select("")}
          />
        ) : (
          <Overview run={run} progress={live} />
        )}
      </aside>
      {forking && <ForkDialog run={run} step={selected} onClose={() => setForking(false)} />}
    </div>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const live = useProgress(id);
  // Events begin in the run's past, and only its last has the usage. Until then, the run is read again at each change.
  const last = ended(live.run?.state) ? live.run : undefined;
  const query = useQuery({
    queryKey: ["run", id, live.run?.state, live.approvals.length],
    queryFn: ({ signal }) => data(api.GET("/v1/runs/{id}", { params: { path: { id } }, signal })),
    enabled: !last,
    gcTime: 0,
    structuralSharing: false,
    placeholderData: keepPreviousData,
  });
  const run = last ?? query.data ?? live.run;
  if (run) return <Trace run={run} live={live} />;
  if (!query.error) return <Loading />;
  return (
    <Page title="Run" actions={<Link to="/runs">All runs</Link>}>
      <Failure error={query.error} retry={query.refetch} />
    </Page>
  );
}
