import type { ReactNode } from "react";

type NodeStates = Record<string, "running" | "succeeded" | "failed" | "waiting" | "skipped">;

export function TestDrawer({ onClose }: { text: string; onStates: (states: NodeStates) => void; onClose: () => void }): ReactNode {
  return (
    <aside aria-label="Test">
      <button onClick={onClose}>Close</button>
    </aside>
  );
}
