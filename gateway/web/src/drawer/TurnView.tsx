import { memo, type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import type { NodeStates } from "../flow/graph";
import { Answer } from "../runs/Answer";
import { Decisions, PendingApprovals } from "../runs/Approvals";
import { CancelButton, useCancel } from "../runs/CancelButton";
import { Files } from "../runs/Files";
import { ended, runPath, took } from "../runs/model";
import { Connection, Reason, Spent, StateBadge } from "../runs/Status";
import { useLights } from "../runs/useLights";
import { useProgress } from "../runs/useProgress";
import { Failure } from "../ui/States";
import type { Turn } from "./session";

interface Props {
  turn: Turn;
  /** Only the latest turn has these. */
  onStates?: (states: NodeStates) => void;
  onOver?: (run: string) => void;
}

/** One input, and its run as it happens. */
export const TurnView = memo(function TurnView({ turn, onStates, onOver }: Props): ReactNode {
  const live = useProgress(turn.run);
  const { run } = live;
  const states = useLights(live);
  const cancel = useCancel(turn.run);
  const over = ended(run?.state) || live.error !== undefined;
  const working = Object.keys(states).filter((node) => states[node] === "running" || states[node] === "waiting");
  useEffect(() => onStates?.(states), [onStates, states]);
  useEffect(() => {
    if (over) onOver?.(turn.run);
  }, [onOver, over, turn.run]);

  return (
    <article className="drawer-turn" aria-label="Turn" aria-busy={!over && run?.state !== "WAITING"}>
      <div className={turn.json ? "drawer-input mono" : "drawer-input"}>
        {turn.input || <span className="muted">No input</span>}
        <Files files={turn.files} />
      </div>
      <Decisions approvals={live.approvals} />
      <Answer run={run} messages={live.messages} />
      {!over && <PendingApprovals approvals={live.approvals} />}
      {run?.state !== "CANCELLED" && (
        <Reason failure={run?.error} state={run?.state}>
          {run?.error?.step && <Link to={runPath(turn.run, run.error.step)}>See what the step was given</Link>}
        </Reason>
      )}
      <Connection live={live} />
      <Failure error={cancel.error} />
      {!live.error && (
        <footer className="row muted small">
          <StateBadge state={run?.state} />
          {!over && <span className="run-clip grow">{working.join(", ")}</span>}
          {run?.end_time && <span>{took(run)}</span>}
          <Spent usage={run?.usage} />
          <Link to={runPath(turn.run)}>Trace</Link>
          {!over && <CancelButton cancel={cancel} />}
        </footer>
      )}
    </article>
  );
});
