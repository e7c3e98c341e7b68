import { Handle, type NodeProps, Position } from "@xyflow/react";
import { Check, CircleAlert, Hourglass, LoaderCircle, Minus, Plus, X } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import type { Slot } from "../flow/graph";
import { titleOf } from "../flow/nodes";
import type { CardNode, ChipNode } from "./elements";
import { isLabelled } from "./geometry";
import { lookOf } from "./look";
import { slotNouns } from "./summary";

/** Adds a sub-node to an agent. A read-only canvas has none. */
export const AddToSlot = createContext<((agent: string, slot: Slot) => void) | undefined>(undefined);

const stateIcons = { running: LoaderCircle, succeeded: Check, failed: X, waiting: Hourglass, skipped: Minus };

function Problems({ problems }: { problems: string[] }): ReactNode {
  if (problems.length === 0) return null;
  const label = `${problems.length} ${problems.length === 1 ? "problem" : "problems"}: ${problems.join(" ")}`;
  return (
    <span className="canvas-problems" role="img" aria-label={label} title={problems.join("\n")}>
      <CircleAlert size={12} />
      {problems.length}
    </span>
  );
}

function Slots({ id, data, selected }: Pick<NodeProps<CardNode>, "id" | "data" | "selected">): ReactNode {
  const add = use(AddToSlot);
  return (
    <div className="canvas-slots">
      {data.slots.map(([slot, count]) => (
        <div key={slot} className={count ? "canvas-filled" : undefined}>
          {add && (count === 0 || (slot !== "model" && slot !== "memory")) ? (
            <button
              className="nodrag"
              aria-label={`Add ${slotNouns[slot]} to ${data.label}`}
              tabIndex={selected ? 0 : -1}
              onClick={(event) => {
                event.stopPropagation();
                add(id, slot);
              }}
            >
              <Plus size={12} aria-hidden /> {titleOf(slot)}
            </button>
          ) : (
            titleOf(slot)
          )}
          <Handle type="source" id={`~${slot}`} position={Position.Right} isConnectable={false} />
        </div>
      ))}
    </div>
  );
}

export function NodeCard({ id, data, selected, isConnectable }: NodeProps<CardNode>): ReactNode {
  const { Icon, className } = lookOf(data.kind, data.category);
  const StateIcon = data.state && stateIcons[data.state];
  const labelled = isLabelled(data.ports);
  return (
    <div className={`canvas-card ${className}`} data-state={data.state} data-faulty={data.problems.length > 0 || undefined}>
      {data.kind !== "start" && <Handle type="target" id="in" position={Position.Top} isConnectable={isConnectable} />}
      <div className="canvas-head">
        <span className="canvas-icon">
          <Icon size={17} aria-hidden />
        </span>
        <div className="grow">
          <strong title={data.label}>{data.label}</strong>
          <small title={data.summary}>{data.summary}</small>
        </div>
        {StateIcon && (
          <span className="canvas-state" role="img" aria-label={data.state} title={data.state}>
            <StateIcon size={12} strokeWidth={3} />
          </span>
        )}
      </div>
      <Problems problems={data.problems} />
      {data.slots.length > 0 && <Slots id={id} data={data} selected={selected} />}
      <div className={labelled ? "canvas-ports canvas-labelled" : "canvas-ports"}>
        {data.ports.map((port) => (
          <div key={port} data-port={port}>
            {labelled && <span title={port}>{port}</span>}
            <Handle type="source" id={port} position={Position.Bottom} isConnectable={isConnectable} />
          </div>
        ))}
      </div>
    </div>
  );
}

/** One of an agent's sub-nodes. */
export function NodeChip({ data }: NodeProps<ChipNode>): ReactNode {
  const { Icon, className } = lookOf(data.kind, data.category);
  return (
    <div className={`canvas-chip ${className}`} data-faulty={data.problems.length > 0 || undefined}>
      <Handle type="target" id="in" position={Position.Left} isConnectable={false} />
      <Icon size={14} aria-hidden />
      <span title={data.label}>{data.label}</span>
      <Problems problems={data.problems} />
    </div>
  );
}
