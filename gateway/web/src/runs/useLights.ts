import { useMemo } from "react";
import type { NodeStates } from "../flow/graph";
import { nodeStates } from "./lights";
import type { Progress } from "./progress";

/** The nodes' states, as one object for as long as none changes, so that a long loop does not redraw the canvas. */
export function useLights({ steps, run }: Progress): NodeStates {
  const state = run?.state;
  const json = useMemo(() => JSON.stringify(nodeStates(steps, state)), [steps, state]);
  return useMemo(() => JSON.parse(json) as NodeStates, [json]);
}
