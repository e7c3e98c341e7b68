import type { ReactNode } from "react";
import { useCatalog } from "../api/queries";
import type { Path } from "../flow/document";
import { type NodeStates, type Problem, readFlow } from "../flow/graph";

export type CanvasProps = {
  text: string;
  /** Without it the canvas is read-only. */
  onChange?: (text: string, mergeKey?: string) => void;
  selected: Path | null;
  onSelect: (path: Path | null) => void;
  problems?: Problem[];
  states?: NodeStates;
};

/** A flow's nodes. It fills its parent, which needs a height. Undo and redo, with their keys, belong to whoever holds the history. */
export function Canvas({ text, onSelect }: CanvasProps): ReactNode {
  return (
    <div className="row">
      {readFlow(text, useCatalog().data).nodes.map((node) => (
        <button key={node.id} onClick={() => onSelect(node.path)}>
          {node.name}
        </button>
      ))}
    </div>
  );
}
