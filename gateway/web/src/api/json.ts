import { isSafeNumber, LosslessNumber, parse, stringify } from "lossless-json";

// A double holds any number of up to 15 digits that has no exponent.
const mayRound = /(?:^|[:,[])\s*(-?\d(?:[\d.]{15}|[\d.]*[eE])[\d.eE+-]*)/g;

/** Parses JSON. A number that a double would change stays a LosslessNumber, which `toJson` writes back as it came. */
export function fromJson(text: string): unknown {
  // The browser's own parser is many times quicker on a large value.
  if ([...text.matchAll(mayRound)].every(([, digits = ""]) => isSafeNumber(digits))) return JSON.parse(text);
  return parse(text, null, (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)));
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

/** A value as a person reads it: a string is itself, and anything else is indented JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : value == null ? "" : toJson(value, 2);
}
