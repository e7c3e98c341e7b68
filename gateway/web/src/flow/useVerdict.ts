import { useEffect, useRef, useState } from "react";
import { api, data, type Schema } from "../api/client";
import { clashLine } from "../conflict/merge";
import type { Problem } from "./graph";
import { locate } from "./places";

const pause = 300;
const filename = "flow.yaml";

/** Those of the last answer, until the next one comes. */
interface Findings {
  problems: Problem[];
  /** What the node `keysFor` may read. */
  keys?: Schema["registry.StateKey"][];
  /** Why the text could not be checked. */
  error?: Error;
}

export interface Verdict extends Findings {
  pending: boolean;
  retry: () => void;
}

async function check(text: string, keysFor: string, signal: AbortSignal): Promise<Findings> {
  const line = clashLine(text);
  const message = "you both changed these lines; keep what is right, and delete the three marker lines";
  if (line) return { problems: [{ line, column: 1, message }] };
  const body = { sources: [{ filename, text }], keys_for: keysFor ? [keysFor] : [] };
  const { faults = [], keys = {} } = await data(api.POST("/v1/definitions:validate", { body, signal }));
  return { problems: locate(text, filename, faults), keys: Object.values(keys)[0]?.keys };
}

/** Has the server check the text once typing pauses. An answer about an earlier text is dropped. */
export function useVerdict(text: string, enabled: boolean, keysFor = ""): Verdict {
  const [answer, setAnswer] = useState<Findings & { text?: string; attempt?: number; keysFor?: string }>({ problems: [] });
  const [attempt, setAttempt] = useState(0);
  const asked = useRef<string>(undefined);
  useEffect(() => {
    if (!enabled) return;
    const stale = new AbortController();
    const ask = async (): Promise<void> => {
      asked.current = text;
      const findings = await check(text, keysFor, stale.signal).catch((error: Error) => ({ problems: [], error }));
      if (!stale.signal.aborted) setAnswer({ text, attempt, keysFor, ...findings });
    };
    const timer = setTimeout(ask, asked.current === text ? 0 : pause);
    return () => {
      clearTimeout(timer);
      stale.abort();
    };
  }, [text, enabled, attempt, keysFor]);
  return {
    problems: answer.problems,
    keys: answer.keysFor === keysFor ? answer.keys : undefined,
    error: answer.error,
    pending: enabled && (answer.text !== text || answer.attempt !== attempt),
    retry: () => setAttempt(attempt + 1),
  };
}
