import { startTransition, useEffect, useState } from "react";
import { followRun, type RunEvent } from "./events";
import { advance, noProgress, type Progress } from "./progress";

export interface Live extends Progress {
  /** The connection has dropped, and is being made again. */
  reconnecting?: boolean;
  error?: Error;
}

/** Follows a run from its first event. The caller is keyed by the run's id. */
export function useProgress(id: string): Live {
  const [live, setLive] = useState<Live>(noProgress);
  useEffect(() => {
    const stop = new AbortController();
    let progress = noProgress;
    let status: Pick<Live, "reconnecting" | "error"> = {};
    let batch: RunEvent[] = [];
    let timer: ReturnType<typeof setTimeout> | undefined;

    function flush(): void {
      clearTimeout(timer);
      if (stop.signal.aborted) return;
      progress = advance(progress, batch);
      [batch, timer] = [[], undefined];
      const next = { ...progress, ...status };
      startTransition(() => setLive(next));
    }
    // A render costs more as the trace and the text grow, so they come less often.
    function schedule(): void {
      timer ??= setTimeout(flush, Math.min(50 + progress.steps.size / 25 + (progress.messages.at(-1)?.text.length ?? 0) / 100, 500));
    }
    function onEvent(event: RunEvent): void {
      batch.push(event);
      schedule();
    }
    function onConnection(connected: boolean): void {
      status = { reconnecting: !connected };
      schedule();
    }

    void followRun(id, { onEvent, onConnection }, stop.signal)
      .catch((error: Error) => (status = { error }))
      .finally(flush);
    return () => stop.abort();
  }, [id]);
  return live;
}
