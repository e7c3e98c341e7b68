import { useMemo, useState } from "react";
import { type Path, startsWith } from "../flow/values";
import { type Scene, targetsOf } from "./elements";

export type Selection = {
  targets: ReturnType<typeof targetsOf>;
  /** The ids of the nodes, sub-nodes and edges that commands act on, the latest last. */
  picked: Set<string>;
  pick: (ids: string[] | ((picked: Set<string>) => Set<string>)) => void;
  /** What `selected` points at. */
  openId?: string;
};

/** The canvas may have many things picked, while its owner has one open. Opening one picks it. */
export function useSelection(scene: Scene, selected: Path | null): Selection {
  const targets = useMemo(() => targetsOf(scene), [scene]);
  const openId = selected ? targets.findLast(({ path }) => startsWith(selected, path))?.id : undefined;
  const [picked, setPicked] = useState(new Set<string>());
  const [seen, setSeen] = useState<string>();
  if (openId !== seen) {
    setSeen(openId);
    if (openId !== undefined) setPicked(new Set([openId]));
  }
  return { targets, picked, openId, pick: (ids) => setPicked(Array.isArray(ids) ? new Set(ids) : ids) };
}
