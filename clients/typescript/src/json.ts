/** A JSON value. An integer that a number cannot hold exactly is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

/** A whole value that is JSON already, and is sent as it is. */
export class JsonText {
  constructor(readonly text: string) {}
}

/**
 * Reads a field such as a run's `outputJson`. An empty field is null.
 * JavaScript puts an object's keys that are integers first; only the field itself has those in order.
 */
export function decode(field: string): Json {
  return JSON.parse(field || "null", (_key, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && context?.source && /^-?\d+$/.test(context.source)
      ? BigInt(context.source)
      : value,
  ) as Json;
}

/** JSON.stringify that writes a bigint's digits, and refuses what would silently become null or {}. */
export function encode(value: unknown): string {
  if (value === undefined) return "";
  if (value instanceof JsonText) return value.text;
  return JSON.stringify(value, (key, item: unknown) => {
    if (typeof item === "bigint") return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(item.toString());
    const lossy = item instanceof Map || item instanceof Set || item instanceof JsonText;
    if (lossy || (typeof item === "number" && !Number.isFinite(item))) {
      throw new TypeError(`${lossy ? `a ${item.constructor.name}` : item} has no JSON form${key && `, at "${key}"`}`);
    }
    return item;
  });
}
