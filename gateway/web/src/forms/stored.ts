// Unsaved work is kept for as long as the tab is. A browser that refuses storage loses it on a reload, and nothing else.

export function recall<T>(key: string): T | undefined {
  try {
    return (JSON.parse(sessionStorage.getItem(`headrace.form.${key}`) ?? "null") as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined forgets. */
export function keep(key: string, value: unknown): void {
  try {
    if (value === undefined) sessionStorage.removeItem(`headrace.form.${key}`);
    else sessionStorage.setItem(`headrace.form.${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}

/** Forgets the unfinished typing of one form. */
export function forgetTyping(scope: string): void {
  const prefix = "headrace.form.";
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(`${prefix}${scope}#`)) keep(key.slice(prefix.length), undefined);
}
