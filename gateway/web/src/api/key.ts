import { useSyncExternalStore } from "react";

const item = "headrace.key";
const listeners = new Set<() => void>();
let ending = "";

/** The key or token that this browser is signed in with. */
export function getKey(): string | null {
  return localStorage.getItem(item);
}

/** Signs in, or with null out. `why` is then what the sign-in page says. */
export function setKey(key: string | null, why = ""): void {
  if (key === null) localStorage.removeItem(item);
  else localStorage.setItem(item, key);
  ending = why;
  listeners.forEach((notify) => notify());
}

/** Why this tab was last signed out, unless the person simply asked. */
export function whySignedOut(): string {
  return ending;
}

/** Calls back whenever this tab or another signs in or out. */
export function onKeyChange(notify: () => void): () => void {
  const stored = (event: StorageEvent): void => {
    if (event.key === item || event.key === null) notify();
  };
  listeners.add(notify);
  addEventListener("storage", stored);
  return () => {
    listeners.delete(notify);
    removeEventListener("storage", stored);
  };
}

export function useKey(): string | null {
  return useSyncExternalStore(onKeyChange, getKey);
}
