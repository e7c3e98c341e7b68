// Unsaved work is kept for as long as the tab is. A browser that refuses storage loses it on a reload, and nothing else.
const prefix = "headrace.form.";

export function recall<T>(key: string): T | undefined {
  try {
    return (JSON.parse(sessionStorage.getItem(prefix + key) ?? "null") as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined forgets. */
export function keep(key: string, value: unknown): void {
  try {
    if (value === undefined) sessionStorage.removeItem(prefix + key);
    else sessionStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    // See above.
  }
}

export function keysUnder(start: string): string[] {
  return Object.keys(sessionStorage).flatMap((key) => (key.startsWith(prefix + start) ? [key.slice(prefix.length)] : []));
}
