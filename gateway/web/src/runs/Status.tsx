import {
  Ban,
  Check,
  CircleAlert,
  CircleDashed,
  Clock,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  OctagonX,
  RotateCw,
  TriangleAlert,
  WifiOff,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import { count, dollars } from "../ui/format";
import { Failure } from "../ui/States";
import type { RunFailure, State, Usage } from "./model";
import "./parts.css";
import type { Live } from "./useProgress";

export const looks: Record<State, { label: string; tone: string; icon: LucideIcon }> = {
  QUEUED: { label: "Queued", tone: "run-plain", icon: Clock },
  RUNNING: { label: "Running", tone: "accent", icon: LoaderCircle },
  RETRYING: { label: "Retrying", tone: "warn", icon: RotateCw },
  WAITING: { label: "Waiting", tone: "warn", icon: Hourglass },
  SUCCEEDED: { label: "Succeeded", tone: "good", icon: Check },
  HANDLED: { label: "Failed, handled", tone: "warn", icon: TriangleAlert },
  FAILED: { label: "Failed", tone: "bad", icon: X },
  STOPPED: { label: "Stopped", tone: "warn", icon: OctagonX },
  SKIPPED: { label: "Skipped", tone: "run-plain", icon: CircleDashed },
  CANCELLED: { label: "Cancelled", tone: "run-plain", icon: Ban },
};

export function StateIcon({ state, quiet }: { state: State; quiet?: boolean }): ReactNode {
  const { icon: Icon, label, tone } = looks[state];
  const naming = quiet ? { "aria-hidden": true } : { role: "img", "aria-label": label };
  return <Icon size={13} className={`run-icon ${tone} ${state === "RUNNING" ? "run-spin" : ""}`} {...naming} />;
}

export function StateBadge({ state = "QUEUED" }: { state: State | undefined }): ReactNode {
  return (
    <span className={`badge ${looks[state].tone}`}>
      <StateIcon state={state} quiet />
      {looks[state].label}
    </span>
  );
}

/** Tokens and cost on one line. It shows nothing if no model was called. */
export function Spent({ usage }: { usage: Usage | undefined }): ReactNode {
  if (!usage?.total_tokens && !usage?.cost) return null;
  const parts = [
    `${count(usage.input_tokens)} in`,
    `${count(usage.output_tokens)} out`,
    usage.cache_read_tokens && `${count(usage.cache_read_tokens)} read from a cache`,
    usage.reasoning_tokens && `${count(usage.reasoning_tokens)} for reasoning`,
  ];
  return (
    <span title={parts.filter(Boolean).join(", ")}>
      {count(usage.total_tokens)} tokens{usage.cost ? ` · ${dollars(usage.cost)}` : ""}
    </span>
  );
}

/** Why a run or a step did not succeed. The children say what to do next. */
export function Reason({ failure, state, children }: { failure: RunFailure | undefined; state?: State; children?: ReactNode }): ReactNode {
  if (!failure) return null;
  const { label, tone } = looks[state ?? "FAILED"];
  return (
    <div className={`notice run-reason ${tone}`} role="alert">
      <CircleAlert size={16} aria-hidden />
      <div>
        <p>
          <strong>{failure.node ? `${label} at ${failure.node}` : label}</strong> <code>{failure.reason}</code>
        </p>
        <p className="run-message">{failure.message}</p>
        {children}
      </div>
    </div>
  );
}

export function Connection({ live }: { live: Live }): ReactNode {
  if (!live.reconnecting) return <Failure error={live.error} />;
  return (
    <div className="notice warn" role="status">
      <WifiOff size={16} aria-hidden />
      <div>The connection was lost. Reconnecting; nothing will be missed.</div>
    </div>
  );
}
