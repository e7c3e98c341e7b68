import { useState } from "react";
import { fromJson, toJson } from "../api/json";
import { useMe } from "../api/queries";

function read<T>(storage: Storage, item: string): T | undefined {
  try {
    return (fromJson(storage.getItem(item) ?? "null") as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

function write(storage: Storage, item: string, value: unknown): void {
  try {
    storage.setItem(item, toJson(value));
  } catch {
    // Full storage must not stand in the way of a decision.
  }
}

export interface Answer {
  note: string;
  data?: unknown;
}

/** The note and the form of an approval, which outlive a reload of the tab until `forget`. */
export function useAnswer(id: string, start: () => Answer): { answer: Answer; change: (answer: Answer) => void; forget: () => void } {
  const item = `headrace.answer.${useMe().name}.${id}`;
  const [answer, setAnswer] = useState(() => read<Answer>(sessionStorage, item) ?? start());
  function change(next: Answer): void {
    setAnswer(next);
    write(sessionStorage, item, next);
  }
  return { answer, change, forget: () => sessionStorage.removeItem(item) };
}

export const mostRemembered = 30;

/** The ids of the approvals that this browser saw end, latest first. The API lists only pending ones. */
export function endedIds(workspace: string | undefined): string[] {
  return read<string[]>(localStorage, `headrace.decided.${workspace}`) ?? [];
}

export function rememberEnded(workspace: string | undefined, id: string): void {
  const ids = endedIds(workspace);
  if (!ids.includes(id)) write(localStorage, `headrace.decided.${workspace}`, [id, ...ids].slice(0, mostRemembered));
}
