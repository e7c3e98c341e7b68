import type { ReactNode } from "react";

type Path = (string | number)[];

export interface NodePanelProps {
  text: string;
  path: Path;
  onChange?: (text: string, mergeKey?: string) => void;
  problems?: { message: string; node?: string; line?: number; column?: number; path?: Path }[];
  onClose: () => void;
}

export function NodePanel({ onClose }: NodePanelProps): ReactNode {
  return <button onClick={onClose}>Close</button>;
}
