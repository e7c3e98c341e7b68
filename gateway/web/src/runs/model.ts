import type { Schema } from "../api/client";
import { duration } from "../ui/format";

export type Run = Schema["executor.Run"];
export type Step = Schema["executor.Step"];
export type Approval = Schema["executor.Approval"];
export type RunFailure = Schema["executor.Failure"];
export type Usage = Schema["model.Usage"];
export type State = NonNullable<Run["state"] | Step["state"]>;

/** Whether a run or a step is over. */
export function ended(state: State | undefined): boolean {
  return state !== undefined && !["QUEUED", "RUNNING", "WAITING", "RETRYING"].includes(state);
}

export function failed(state: State | undefined): boolean {
  return state === "FAILED" || state === "HANDLED" || state === "RETRYING" || state === "STOPPED";
}

/** Milliseconds since 1970, with the microseconds that `Date.parse` drops. */
export function instant(time: string | undefined): number {
  return time ? Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`) : NaN;
}

/** How long a run took, as text. It is empty until the run has ended. */
export function took(run: Run): string {
  return run.end_time ? duration(instant(run.end_time) - instant(run.create_time)) : "";
}

/** The API writes a duration as "1.5s". */
export function milliseconds(text: string | undefined): number | undefined {
  return text === undefined ? undefined : parseFloat(text) * 1000;
}

/** The address of a run's page, opened on a step if one is given. */
export function runPath(id: string | undefined, step?: string): string {
  return `/runs/${encodeURIComponent(id ?? "")}${step ? `?${new URLSearchParams({ step })}` : ""}`;
}
