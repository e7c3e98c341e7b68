import { useEffect, useState } from "react";
import { api, data } from "../api/client";
import type { Problem } from "../flow/graph";
import { clashLine } from "./merge";
import { locate } from "./places";

const pause = 300;
const filename = "flow.yaml";

export interface Verdict {
  /** Those of the last answer, until the next one comes. */
  problems: Problem[];
  pending: boolean;
  /** Why the text could not be checked. */
  error?: Error;
  retry: () => void;
}

async function check(text: string, signal: AbortSignal): Promise<Problem[]> {
  const line = clashLine(text);
  if (line) return [{ line, column: 1, message: "you both changed these lines; keep what is right, and delete the three marker lines" }];
  const { faults = [] } = await data(api.POST("/v1/definitions:validate", { body: { sources: [{ filename, text }] }, signal }));
  return locate(text, filename, faults);
}

/** Has the server check the text once typing pauses. An answer about an earlier text is dropped. */
export function useProblems(text: string, enabled: boolean): Verdict {
  const [answer, setAnswer] = useState<{ text?: string; attempt?: number; problems: Problem[]; error?: Error }>({ problems: [] });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (!enabled) return;
    const stale = new AbortController();
    const timer = setTimeout(async () => {
      const result = await check(text, stale.signal).then(
        (problems) => ({ problems }),
        (error: Error) => ({ problems: [], error }),
      );
      if (!stale.signal.aborted) setAnswer({ text, attempt, ...result });
    }, pause);
    return () => {
      clearTimeout(timer);
      stale.abort();
    };
  }, [text, enabled, attempt]);
  const pending = enabled && (answer.text !== text || answer.attempt !== attempt);
  return { problems: answer.problems, error: answer.error, pending, retry: () => setAttempt(attempt + 1) };
}
