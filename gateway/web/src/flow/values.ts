import { LosslessNumber } from "lossless-json";

/** The way to a value in the file's first flow, or else in its first document. A node is `["nodes", 3]`. */
export type Path = (string | number)[];

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A scalar as it was typed, and "" for anything else. */
export function textOf(value: unknown): string {
  return value == null || isFields(value) || Array.isArray(value) ? "" : String(value);
}

/** The entries that would be written: undefined stands for an absent field. */
export function entriesOf(fields: Fields): [string, unknown][] {
  return Object.entries(fields).filter(([, value]) => value !== undefined);
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (!(isFields(value) || Array.isArray(value)) || !Object.hasOwn(value, step)) return undefined;
    value = (value as Fields)[step];
  }
  return value;
}

/** A copy with the value at the path, which shares all the rest. Undefined deletes, and what is missing on the way is made. */
export function withValue(root: unknown, path: Path, value: unknown): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (value === undefined && valueAt(root, path) === undefined) return root;
  const child = withValue(valueAt(root, [step]), rest, value);
  if (typeof step === "number" && !isFields(root)) {
    return child === undefined ? listOf(root).toSpliced(step, 1) : listOf(root).toSpliced(step, 1, child);
  }
  return Object.fromEntries(entriesOf({ ...fieldsOf(root), [step]: child }));
}

/** Whether two values mean the same. Numbers compare by their digits, so 3 is not 3.0. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => same(item ?? null, b[i] ?? null));
  if (isFields(a)) {
    const entries = entriesOf(a);
    return isFields(b) && entries.length === entriesOf(b).length && entries.every(([key, value]) => same(value, valueAt(b, [key])));
  }
  return isNumber(a) && isNumber(b) && String(a) === String(b);
}

export function isNumber(value: unknown): boolean {
  return typeof value === "number" || typeof value === "bigint" || value instanceof LosslessNumber;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, i) => path[i] === step);
}
