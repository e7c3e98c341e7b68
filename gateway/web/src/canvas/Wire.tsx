import { BaseEdge, type EdgeProps } from "@xyflow/react";
import type { ReactNode } from "react";
import type { CanvasEdge } from "./elements";
import { pathFor } from "./routes";

/** An edge of the flow, led around the nodes. */
export function Wire({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<CanvasEdge>): ReactNode {
  const [from, to] = [
    { x: Math.round(sourceX), y: sourceY },
    { x: Math.round(targetX), y: targetY - 6 },
  ];
  return (
    <>
      {data?.note && <title>{data.note}</title>}
      <BaseEdge path={pathFor(from, to, data?.lane ?? "target", (data?.below ?? 22) - 5, (data?.above ?? 22) - 11)} interactionWidth={16} />
      <path className="canvas-arrow" d={`M${to.x - 4.5} ${to.y - 1}h9l-4.5 7z`} />
    </>
  );
}
