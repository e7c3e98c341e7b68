import type { NodeStates } from "../flow/graph";
import type { Run, State, Step } from "./model";

type Light = NodeStates[string];

const lights: Record<State, Light> = {
  QUEUED: "waiting",
  RUNNING: "running",
  RETRYING: "running",
  WAITING: "waiting",
  SUCCEEDED: "succeeded",
  HANDLED: "failed",
  FAILED: "failed",
  STOPPED: "failed",
  SKIPPED: "skipped",
  CANCELLED: "skipped",
};
const urgency: Light[] = ["skipped", "succeeded", "failed", "waiting", "running"];

/** A loop or an agent stays `RUNNING` in the events while something within it waits. */
export function stateOf(step: Step, run: Run["state"]): State {
  return step.state === "RUNNING" && run === "WAITING" ? "WAITING" : (step.state ?? "RUNNING");
}

/** The step of the flow's own graph that holds a step or is it. A subflow's nodes and an agent's tools are not on that graph. */
export function graphStep(id: string, steps: ReadonlyMap<string, Step>): Step | undefined {
  for (let slash = id.indexOf("/"); slash >= 0; slash = id.indexOf("/", slash + 1)) {
    const holder = steps.get(id.slice(0, slash));
    if (holder && holder.kind !== "loop") return holder;
  }
  return steps.get(id);
}

/** For each node, the step that says most about it: one under way, else one that failed, else the first that ran. */
export function tellingSteps(steps: ReadonlyMap<string, Step>): Map<string, Step> {
  const rank = (step: Step): number => urgency.indexOf(lights[step.state ?? "RUNNING"]);
  const telling = new Map<string, Step>();
  for (const [id, step] of steps) {
    const earlier = telling.get(step.node ?? "");
    if ((!earlier || rank(step) > rank(earlier)) && graphStep(id, steps) === step) telling.set(step.node ?? "", step);
  }
  return telling;
}

export function nodeStates(steps: ReadonlyMap<string, Step>, run: Run["state"]): NodeStates {
  return Object.fromEntries([...tellingSteps(steps)].map(([node, step]) => [node, lights[stateOf(step, run)]]));
}
