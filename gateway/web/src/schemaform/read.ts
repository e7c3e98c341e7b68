import { compareNumber, LosslessNumber } from "lossless-json";
import { fromJson } from "../api/json";

/** What typed text means. Empty text has no value, and neither has text with a problem. */
export interface Reading {
  value?: unknown;
  problem?: string;
}

type Rules = Record<string, unknown>;

const bounds: [string, number[], string][] = [
  ["minimum", [-1], "at least"],
  ["exclusiveMinimum", [-1, 0], "more than"],
  ["maximum", [1], "at most"],
  ["exclusiveMaximum", [0, 1], "less than"],
];

export function readNumber(text: string, rules: Rules): Reading {
  const digits = text
    .trim()
    .replace(/^\+(?=[\d.])/, "")
    .replace(/^(-?)\./, "$10.");
  if (digits === "") return {};
  if (rules.type === "integer" && !/^-?(0|[1-9]\d*)$/.test(digits)) return { problem: "Enter a whole number, such as 1200." };
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(digits)) return { problem: "Enter a number, such as 1200.50, without commas." };
  for (const [keyword, beyond, words] of bounds) {
    const bound = rules[keyword];
    if (typeof bound !== "number" && !(bound instanceof LosslessNumber)) continue;
    if (beyond.includes(compareNumber(digits, String(bound)))) return { problem: `Enter ${words} ${bound}.` };
  }
  return { value: String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits) };
}

export function readText(text: string, rules: Rules): Reading {
  if (text === "") return {};
  const { length } = [...text];
  if (length < Number(rules.minLength)) return { problem: `Enter at least ${rules.minLength} characters.` };
  if (length > Number(rules.maxLength)) return { problem: `Enter at most ${rules.maxLength} characters. This has ${length}.` };
  return { value: text };
}

export function readJson(text: string): Reading {
  if (text.trim() === "") return {};
  try {
    return { value: fromJson(text) };
  } catch (error) {
    return { problem: `This is not JSON: ${(error as Error).message}.` };
  }
}

/** A `datetime-local` field is in the browser's time zone. */
export function readMoment(text: string): Reading {
  if (text === "") return {};
  const moment = new Date(text);
  return Number.isNaN(moment.getTime()) ? { problem: "Enter a date and a time." } : { value: moment.toISOString() };
}

export function localMoment(value: unknown): string {
  const moment = new Date(String(value));
  if (Number.isNaN(moment.getTime())) return "";
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
