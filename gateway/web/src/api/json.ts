import { isSafeNumber, LosslessNumber, stringify } from "lossless-json";

// A double holds any number of up to 15 digits that has no exponent. What this finds may also lie inside a string.
const mayRound = /(?:^|[:,[])\s*(-?\d(?:[\d.]{15}|[\d.]*[eE])[\d.eE+-]*)/g;
// No text can foresee this key, so none can pass an object off as a number.
const digitsKey = `digits ${crypto.getRandomValues(new Uint32Array(4)).join()}`;

/** The text with each number that a double would change wrapped in an object, which keeps its digits. */
function wrapNumbers(text: string): string {
  const quotes = /\\.|"/g;
  let [quote, inString] = [quotes.exec(text), false];
  return text.replace(mayRound, (found, digits: string, at: number) => {
    if (isSafeNumber(digits)) return found;
    for (; quote && quote.index < at; quote = quotes.exec(text)) if (quote[0] === '"') inString = !inString;
    return inString ? found : `${found.slice(0, -digits.length)}{"${digitsKey}":"${digits}"}`;
  });
}

function unwrapNumbers(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const holder = value as Record<string, unknown>;
  if (digitsKey in holder) return new LosslessNumber(holder[digitsKey] as string);
  for (const key of Object.keys(holder)) holder[key] = unwrapNumbers(holder[key]);
  return holder;
}

/** Parses JSON. A number that a double would change stays a LosslessNumber, which `toJson` writes back as it came. */
export function fromJson(text: string): unknown {
  // The browser's own parser is many times quicker than one in JavaScript, as long as it is given no reviver.
  const wrapped = wrapNumbers(text);
  return wrapped === text ? JSON.parse(text) : unwrapNumbers(JSON.parse(wrapped));
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

/** A value as a person reads it: a string is itself, and anything else is indented JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : value == null ? "" : toJson(value, 2);
}
