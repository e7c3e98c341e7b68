import { entriesOf, isFields, isNumber } from "./values";

const unprintable = /[^\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;
// The server reads `no` and `on` as text, but other tools do not.
const keyword = /^(true|false|null|yes|no|on|off)$/i;
const plainInline = /^[\p{L}_][\p{L}\p{M}\p{N} _./@-]*$/u;
const plainInBlock = /^[\p{L}_](?!.*(: | #|:$)).*$/u;

export function quoted(text: string): string {
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, (c) => {
    return `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

function string(text: string, plain: RegExp): string {
  return plain.test(text) && !keyword.test(text) && text === text.trim() && !unprintable.test(text) ? text : quoted(text);
}

export function key(name: string, json: boolean): string {
  return json ? quoted(name) : string(name, plainInline);
}

/** A value on one line, fit for any place. */
export function inline(value: unknown, json = false): string {
  if (typeof value === "string") return key(value, json);
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, json)).join(", ")}]`;
  if (!isFields(value)) return String(value ?? null);
  const entries = entriesOf(value).map(([name, item]) => `${key(name, json)}: ${inline(item, json)}`);
  return `{${entries.join(", ")}}`;
}

function literal(text: string, indent: string): string | undefined {
  if (!text.includes("\n") || unprintable.test(text) || /^\s|\n\n$|\n +(\n|$)/.test(text)) return undefined;
  const lines = text.replace(/\n$/, "").split("\n");
  return [text.endsWith("\n") ? "|" : "|-", ...lines.map((line) => line && indent + line)].join("\n");
}

/** Edges, positions and short lists of words read best on one line. */
function fitsOneLine(value: object, inList: boolean): boolean {
  const items = Object.values(value).filter((item) => item !== undefined);
  if (items.some((item) => isFields(item) || Array.isArray(item) || String(item).includes("\n"))) return false;
  return (inList || Array.isArray(value) || items.every(isNumber)) && inline(value).length <= 100;
}

/** The entries of a mapping or list as lines. The first is not indented. */
function lines(value: unknown, indent: string): string {
  const entries = isFields(value)
    ? entriesOf(value).map(([name, item]) => `${key(name, false)}:${block(item, indent, false)}`)
    : (value as unknown[]).map((item) => `-${block(item, indent, true)}`);
  return entries.join(`\n${indent}`);
}

/** What follows the colon or dash of an entry that has this indent. */
export function block(value: unknown, indent: string, inList: boolean): string {
  const deeper = `${indent}  `;
  if (typeof value === "string") return ` ${literal(value, deeper) ?? string(value, plainInBlock)}`;
  if (!(isFields(value) || Array.isArray(value)) || fitsOneLine(value, inList)) return ` ${inline(value)}`;
  return (inList ? " " : `\n${deeper}`) + lines(value, deeper);
}

/** A value as a YAML document. */
export function toYaml(value: unknown): string {
  const filled = (isFields(value) || Array.isArray(value)) && Object.keys(value).length > 0;
  return `${filled ? lines(value, "") : inline(value)}\n`;
}
