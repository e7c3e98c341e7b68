import { useSyncExternalStore } from "react";

const item = "headrace.key";
const listeners = new Set<() => void>();

/** The key or token that this browser is signed in with. */
export function getKey(): string | null {
  return localStorage.getItem(item);
}

export function setKey(key: string | null): void {
  if (key === null) localStorage.removeItem(item);
  else localStorage.setItem(item, key);
  listeners.forEach((notify) => notify());
}

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  addEventListener("storage", notify);
  return () => {
    listeners.delete(notify);
    removeEventListener("storage", notify);
  };
}

export function useKey(): string | null {
  return useSyncExternalStore(subscribe, getKey);
}
