import { useCallback, useMemo, useState } from "react";

export type History = {
  text: string;
  /** Changes in a row with the same key, such as the letters typed into one field, are undone together. */
  change: (text: string, mergeKey?: string) => void;
  undo: () => void;
  redo: () => void;
  canUndo: boolean;
  canRedo: boolean;
};

export type Timeline = { texts: string[]; at: number; mergeKey?: string };

const mostSteps = 200;

export function changed(timeline: Timeline, text: string, mergeKey?: string): Timeline {
  if (text === timeline.texts[timeline.at]) return timeline;
  const merges = mergeKey !== undefined && mergeKey === timeline.mergeKey;
  const texts = [...timeline.texts.slice(0, timeline.at + (merges ? 0 : 1)), text].slice(-mostSteps);
  return { texts, at: texts.length - 1, mergeKey };
}

export function moved({ texts, at }: Timeline, by: number): Timeline {
  return { texts, at: Math.max(0, Math.min(texts.length - 1, at + by)) };
}

/** A text with undo and redo. */
export function useHistory(initial: string): History {
  const [{ texts, at }, set] = useState<Timeline>({ texts: [initial], at: 0 });
  const change = useCallback((text: string, mergeKey?: string) => set((timeline) => changed(timeline, text, mergeKey)), []);
  const undo = useCallback(() => set((timeline) => moved(timeline, -1)), []);
  const redo = useCallback(() => set((timeline) => moved(timeline, 1)), []);
  return useMemo(
    () => ({ text: texts[at] as string, change, undo, redo, canUndo: at > 0, canRedo: at < texts.length - 1 }),
    [texts, at, change, undo, redo],
  );
}
